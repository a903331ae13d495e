"""Shows the notes and the progress of one call."""

import logging
import sys
import time

_LOG = logging.getLogger("cosym")

# When standard error is a file: the seconds before the first line of progress, and between two.
_FIRST_LINE_DELAY = 3.0
_LINE_INTERVAL = 5.0


class Display:
    """In a terminal or a notebook, progress is one line that is written over."""

    def __init__(self) -> None:
        self._is_live = sys.stderr is not None and (
            sys.stderr.isatty() or "ipykernel" in sys.modules
        )
        self._shown = ""
        self._next_line = time.monotonic() + _FIRST_LINE_DELAY

    def show(self, messages: list[str], progress: str | None) -> None:
        for message in messages:
            self.close()
            _LOG.warning("%s", message)
        if progress is None or not _LOG.isEnabledFor(logging.WARNING):
            return
        if self._is_live:
            self._write_over(progress)
        elif time.monotonic() > self._next_line:
            print(progress, file=sys.stderr, flush=True)
            self._next_line = time.monotonic() + _LINE_INTERVAL

    def close(self) -> None:
        self._write_over("")

    def _write_over(self, line: str) -> None:
        if line != self._shown:
            end = "" if line else "\r"
            print("\r" + line.ljust(len(self._shown)), end=end, file=sys.stderr, flush=True)
            self._shown = line
