"""Text in, rows out. Needs neither torch nor Ray."""

__all__: list[str] = []
