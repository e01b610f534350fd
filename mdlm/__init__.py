"""Everything that touches a model. Needs neither Ray nor fugashi."""

__all__: list[str] = []
