"""Questions that a stronger model writes: its options, its prompt, and the checks on its replies."""
