"""The sweep that compares unmask orders and decode settings."""
