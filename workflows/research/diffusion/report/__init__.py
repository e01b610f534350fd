"""The report that compares unmask orders and decode settings."""
