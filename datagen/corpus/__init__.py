"""From files to distinct passages."""
