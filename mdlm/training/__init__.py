"""The one training loop, its batches and the task mixture."""
