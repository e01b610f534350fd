"""Masked diffusion: its objectives, unmask orders, rankings and planners, and their sweep and report."""
