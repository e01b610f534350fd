"""Why a passage gets no question. Each such passage is counted under one reason."""

NO_SUBJECT = "question_has_no_subject"
REFERS_ELSEWHERE = "question_would_refer_elsewhere"
TOO_LONG = "question_would_be_too_long"
TWO_ANSWERS = "question_has_two_answers"
NOTHING_TO_ASK = "nothing_to_ask"

MEANINGS = {
    NO_SUBJECT: "nothing names the patient or the act that it is about",
    REFERS_ELSEWHERE: "it leans on other text, with words such as 前項 or この",
    TOO_LONG: "its sentences are too long to be asked whole",
    TWO_ANSWERS: "each of its questions has another answer elsewhere",
    NOTHING_TO_ASK: "the rules found no term or amount in a clause that they can parse",
}
