"""Multiple-choice benchmarks: from their files to the prompts that are scored."""
