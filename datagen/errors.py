class UserError(Exception):
    """A mistake that the user can mend. The message names the cause and the mend."""


def first_line(error: BaseException) -> str:
    """What a library's error says, short enough to quote in a one-line message."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__
