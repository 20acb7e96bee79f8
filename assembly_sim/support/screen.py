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
    """With control characters spelled out, so that a name cannot steer the terminal."""
    return _CONTROLS.sub(lambda found: f"\\x{ord(found[0]):02x}", str(text))


def say(*texts: object, error: bool = False) -> None:
    """Print each on a line of its own."""
    print(*map(printable, texts), sep="\n", file=sys.stderr if error else sys.stdout)


class _Forgiving:
    """A stream whose reader, such as `head`, may have had enough without stopping the work."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def write(self, text: str) -> int:
        self._tolerating(self.stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._tolerating(self.stream.flush)

    def _tolerating(self, output: Callable[..., object], *arguments: str) -> None:
        try:
            output(*arguments)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.stream.fileno())


@contextmanager
def forgiving_output() -> Iterator[None]:
    """Neither a closed pipe nor a name that the console cannot show stops a command."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    out, err = (cast(Any, _Forgiving(stream)) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(out), redirect_stderr(err):
        try:
            yield
        finally:
            out.flush()


UNQUOTABLE = re.compile(r'["$`\\%!\n]')
"""What double quotes do not protect in every shell."""


def argument(key: str, value: object) -> str:
    """`key=value`, in double quotes if it needs any. Where those would not do, in this system's."""
    text = f"{key}={value}"
    if re.fullmatch(r"[\w.=/:+-]+", text):
        return text
    return shlex.quote(text) if UNQUOTABLE.search(text) and os.name != "nt" else f'"{text}"'
