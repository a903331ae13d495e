"""The exception for bad input and failed jobs."""

import re

# How every message that points into a file says where.
_PLACE = re.compile(r"^ *--> (?P<file>.+):(?P<line>\d+):(?P<column>\d+)$", re.MULTILINE)


class Error(Exception):
    """Bad input, or a job that failed.

    If the cause is in a file, `file`, `line` and `column` say where. Otherwise they are None.
    """

    __module__ = "cosym"

    def __init__(self, message: str) -> None:
        super().__init__(message)
        place = _PLACE.search(message)
        self.file: str | None = place["file"] if place else None
        self.line: int | None = int(place["line"]) if place else None
        self.column: int | None = int(place["column"]) if place else None
