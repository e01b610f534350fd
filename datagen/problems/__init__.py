"""Reasoning sets and generated puzzles, as problem rows."""
