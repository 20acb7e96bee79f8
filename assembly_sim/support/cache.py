"""A disk cache for results that are slow to find and depend only on their inputs and our code."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

PACKAGE = Path(__file__).parents[1]


@cache
def source_digest(*patterns: str) -> str:
    """Return a hash of the package's source files that match the glob patterns."""
    files = sorted(file for pattern in patterns for file in PACKAGE.glob(pattern))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def read_entry(file: Path) -> bytes | None:
    """Return what `write_entry` stored in the file, or None if it is missing or damaged."""
    with suppress(OSError):
        digest, _, content = file.read_bytes().partition(b"\n")
        if digest.decode("latin-1") == _digest(file.name.encode() + content):
            return content
    return None


def write_entry(file: Path, content: bytes) -> bool:
    """Store the content with a checksum, whole or not at all, and return whether that worked."""
    draft = file.with_name(f"{uuid.uuid4().hex}.draft")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(_digest(file.name.encode() + content).encode() + b"\n" + content)
        draft.replace(file)
    except OSError:
        with suppress(OSError):
            draft.unlink()
        return False
    return True


def _digest(content: bytes) -> str:
    """Return the first 32 hexadecimal digits of the content's SHA-256 hash."""
    return hashlib.sha256(content).hexdigest()[:32]


def cached(kind: str, key: object, compute: Callable[[], Any]) -> Any:
    """Return the JSON value stored for `key`, computing and storing it first if there is none.

    Entries lie in the subfolder `kind` of `ASSEMBLY_SIM_CACHE`, or else of the user's cache folder.
    A damaged entry or a folder that cannot be written costs time only.
    """
    folder = Path(os.environ.get("ASSEMBLY_SIM_CACHE") or user_cache_path("assembly-sim")) / kind
    file = folder / f"{_digest(json.dumps(key).encode())}.txt"
    if (content := read_entry(file)) is None:
        content = json.dumps(compute()).encode()
        write_entry(file, content)
    return json.loads(content)
