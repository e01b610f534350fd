"""Answers from the documents: retrieval, spans that may answer, their ranking, and the decision to decline."""
