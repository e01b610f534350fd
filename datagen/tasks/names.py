"""The tasks that other code knows by name. `datagen.tasks.kinds` has the table of all that are stored."""

BLANK, CONTINUATION = "blank", "continuation"  # m divides the examples between these two
QUESTION = "question"
TEXT, RECOVER = "text", "recover"  # never stored: a method makes them from a passage
