"""Which files are versions of one document, and which of those is the newest."""
