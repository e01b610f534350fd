"""The corpus quiz: questions that a corpus answers, made without a teacher or labels."""
