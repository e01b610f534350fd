"""Apart from the schema, so that the options can name the tasks without importing Arrow."""

BLANK, CONTINUATION, FIM = TASKS = ("blank", "continuation", "fim")
TEXT, RECOVER = "text", "recover"  # never stored: a method makes them from a passage
