"""The report of replies to problems: of Coconut's arms, or of one model."""
