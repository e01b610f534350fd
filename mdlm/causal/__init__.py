"""Causal language models: the completion loss, generation and scoring."""
