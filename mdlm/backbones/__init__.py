"""Loading models, and LoRA."""
