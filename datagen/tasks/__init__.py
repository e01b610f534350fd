"""From passages to blank and continuation tasks."""
