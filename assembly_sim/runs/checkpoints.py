"""Files of tensors and plain values: versioned, checksummed, atomic, and safe to load."""

import hashlib
import os
import warnings
from pathlib import Path
from typing import Any

import torch

from assembly_sim.errors import InputError
from assembly_sim.files.output import writing

FORMAT = 1


def save(path: Path, kind: str, content: dict[str, Any]) -> None:
    envelope = {"format": FORMAT, "kind": kind, "sha256": _checksum(content), "content": content}
    with writing(path) as draft, draft.open("wb") as file:
        torch.save(envelope, file)
        file.flush()
        os.fsync(file.fileno())


def load(path: Path, kind: str, remedy: str) -> dict[str, Any]:
    """Raises InputError, with `remedy` where it fits, unless the file is whole and of this kind."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. {remedy}")
    try:
        with warnings.catch_warnings(action="ignore"):
            envelope = torch.load(path, map_location="cpu", weights_only=True)
        if (version := int(envelope["format"])) == FORMAT:
            found, content = envelope["kind"], envelope["content"]
            whole = envelope["sha256"] == _checksum(content)
    except Exception:  # a damaged archive can fail in nearly any way
        raise InputError(f"{path}: damaged, or not a {kind} file. {remedy}") from None
    if version != FORMAT:
        raise InputError(f"{path}: in format {version}, not {FORMAT}. Upgrade assembly-sim")
    if found != kind:
        raise InputError(f"{path}: a {found} file, not a {kind} file. {remedy}")
    if not whole:
        raise InputError(f"{path}: damaged (its checksum is wrong). {remedy}")
    return content


def _checksum(content: Any) -> str:
    digest = hashlib.sha256()

    def add(value: Any) -> None:
        if isinstance(value, torch.Tensor):
            digest.update(f"{value.dtype}{tuple(value.shape)}".encode())
            digest.update(value.cpu().contiguous().numpy().data)
        elif isinstance(value, dict | list | tuple):
            digest.update(f"[{len(value)}".encode())
            for item in value.items() if isinstance(value, dict) else value:
                add(item)
        else:
            digest.update(f"{value!r},".encode())

    add(content)
    return digest.hexdigest()
