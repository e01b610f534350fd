"""The commands. `workflows.api` has them as functions."""

import gc

# Every worker imports torch and transformers, and at Python's threshold spends a third of that time collecting garbage.
gc.set_threshold(100_000)

__all__: list[str] = []
