"""The tasks that other code knows by name. `datagen.tasks.kinds` has the table of all that are stored."""

BLANK, CONTINUATION = "blank", "continuation"  # m divides the examples between these two
QUESTION = "question"
FAQ_NEEDS_QUESTIONS = "faq_needs_questions"  # why a pair gives no row without --questions
FAQ_PASSAGES = "faq_passages"  # a count in the tally
TEXT, RECOVER = "text", "recover"  # never stored: a method makes them from a passage
