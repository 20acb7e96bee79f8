"""Printing users' text, to a terminal or to a reader who may leave."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Return text with control characters spelled out, so a name cannot steer the terminal."""
    return _CONTROLS.sub(lambda match: f"\\x{ord(match[0]):02x}", str(text))


def say(*texts: object, error: bool = False) -> None:
    """Print each text on a line of its own, made `printable`; to standard error if `error`."""
    print(*map(printable, texts), sep="\n", file=sys.stderr if error else sys.stdout)


class _PipeTolerantStream:
    """This stream lets the work go on after its reader, such as `head`, has closed the pipe."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def write(self, text: str) -> int:
        self._call_ignoring_closed_pipe(self.stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._call_ignoring_closed_pipe(self.stream.flush)

    def _call_ignoring_closed_pipe(self, output: Callable[..., object], *arguments: str) -> None:
        """Call `output`. If the pipe is closed, send all further output to the null device."""
        try:
            output(*arguments)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.stream.fileno())


@contextmanager
def forgiving_output() -> Iterator[None]:
    """Keep a closed pipe, or a name that the console cannot show, from stopping a command."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    out, err = (cast(Any, _PipeTolerantStream(stream)) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(out), redirect_stderr(err):
        try:
            yield
        finally:
            out.flush()


UNQUOTABLE = re.compile(r'["$`\\%!\n]')
"""The characters that double quotes do not protect in every shell."""


def argument(key: str, value: object) -> str:
    """Return `key=value` as it is typed in a shell, in double quotes if it needs any.

    Where double quotes would not protect it, it is quoted for this system's shell.
    """
    text = f"{key}={value}"
    if re.fullmatch(r"[\w.=/:+-]+", text):
        return text
    return shlex.quote(text) if UNQUOTABLE.search(text) and os.name != "nt" else f'"{text}"'
