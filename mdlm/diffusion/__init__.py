"""Masked diffusion: noise, losses, orders, decoding, hints and oracle rankings."""
