"""Reading datasets and benchmarks, and describing them. No torch."""
