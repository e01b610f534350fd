"""From options to named trials."""
