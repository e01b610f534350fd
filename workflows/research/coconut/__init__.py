"""Coconut: its objective, the scoring of any causal model on problems, and the sweep and report of its arms."""
