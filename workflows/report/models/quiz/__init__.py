"""The corpus quiz in a report: its samples, what they show, and its tables, picture and sheet."""
