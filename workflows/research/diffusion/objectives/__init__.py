"""The training setups for masked models."""
