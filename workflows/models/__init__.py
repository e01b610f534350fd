"""The models, adapters, planners and orders that a command names, checked before any work starts."""
