"""The commands, and the only importer of Ray."""

__all__: list[str] = []
