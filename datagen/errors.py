import re
from collections.abc import Mapping, Sequence
from typing import Any

# The words of torch's CPU allocator, of CUDA, ROCm and NCCL, of cuBLAS and its kin, and of C++.
_NO_MEMORY = re.compile("can't allocate memory|out of memory|_ALLOC(ATION)?_FAILED|std::bad_alloc")


class UserError(Exception):
    """A mistake that the user can mend. The message names the cause and the mend."""


class BadFile(UserError):
    """A file is damaged, locked or over a limit. The message begins with its name, and other files are not affected."""


class BadRecord(UserError):
    """One record of a file is malformed, and --skip-malformed would pass over it."""


class StorageFailed(UserError):
    """The disk or the object store failed. The file may be sound, so it is never passed over."""


class BadCorpus(UserError):
    """All that is wrong with a corpus's files. With `options`, if there are any, the run would go through."""

    def __init__(self, problems: Sequence[str], options: Mapping[str, Any]) -> None:
        super().__init__(problems, options)
        self.problems, self.options = [" ".join(each.splitlines()) for each in problems], dict(options)

    def __str__(self) -> str:
        keywords = ", ".join(f"{name}={value!r}" for name, value in self.options.items())
        return self.message("With these keywords, tasks() or sweep() goes through:", keywords)

    def message(self, lead: str, remedy: str) -> str:
        lines = [f"the corpus has {len(self.problems):,} problem(s):", *(f"  {each}" for each in self.problems)]
        return "\n".join([*lines, lead, f"  {remedy}"] if self.options else lines)


def first_line(error: BaseException) -> str:
    """What a library's error says, short enough to quote in a one-line message."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__


def is_out_of_memory(error: BaseException) -> bool:
    """By name and words, since only torch's GPU allocator has a class for it, and not every worker imports torch."""
    named = isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
    return named or (isinstance(error, RuntimeError) and bool(_NO_MEMORY.search(str(error))))
