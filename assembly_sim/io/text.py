"""Read a user's file as text, within the size limit."""

import re
from pathlib import Path

from bs4.dammit import UnicodeDammit

from assembly_sim.model import limits
from assembly_sim.support.errors import InputError


def read_bytes(path: Path, most_bytes: int = limits.FILE_BYTES) -> bytes:
    """Return the file's content. Raise InputError if it is missing, unreadable or too large."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read ({cause}). Check the path") from None
    if len(content) > most_bytes:
        raise InputError(f"{path}: larger than the limit of {most_bytes // 10**6} MB")
    return content


def read_text(path: Path, most_bytes: int = limits.FILE_BYTES) -> str:
    """Return the text of a file in UTF-8, UTF-16 with a byte-order mark, or Windows-1252."""
    encodings = ["utf-8", "cp1252", "latin-1"]  # the last takes anything, so nothing is guessed
    content = read_bytes(path, most_bytes) or b"\n"  # UnicodeDammit would warn of no bytes at all
    text = UnicodeDammit(content, user_encodings=encodings).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path}: not plain text (it holds NUL bytes). Save it as UTF-8 text")
    return text.rstrip("\x1a")  # the end mark of DOS


def natural_order(name: str) -> str:
    """Return a sort key that puts S2 before S10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())
