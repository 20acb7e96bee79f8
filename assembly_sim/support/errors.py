"""The error that users are meant to read, and the remedy for a mistyped name."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A file, setting or argument is wrong. The message names the place and the remedy."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the name in `known` nearest to `word`, or else lists them."""
    names = {name.casefold(): name for name in known}
    if nearest := difflib.get_close_matches(word[:100].casefold(), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    if not names:
        return "Remove it"
    listed = ", ".join(list(names.values())[:16])
    if len(names) > 16:
        listed += ", ..."
    return f"Choose from: {listed}"
