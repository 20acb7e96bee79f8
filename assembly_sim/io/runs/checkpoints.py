"""Store tensors and plain values in files: versioned, checksummed, atomic, and safe to load."""

import hashlib
import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
import zstandard

from assembly_sim.io.output import writing
from assembly_sim.io.runs.formats import Format
from assembly_sim.support.errors import InputError

COMPRESSED_FROM = 2**20
"""The size in bytes from which a tensor, such as the replay's rows, is compressed."""


def save(path: Path, form: Format, content: dict[str, Any]) -> None:
    """Write the content atomically, with its format's name and version and a checksum."""
    content = _compressed(content)
    envelope = {"format": form.version, "kind": form.name, "sha256": _checksum(content)}
    archive = io.BytesIO()  # writing to a full disk itself, torch would hide the cause
    torch.save(envelope | {"content": content}, archive)
    with writing(path) as draft:
        draft.write_bytes(archive.getbuffer())


def load(path: Path, form: Format, remedy: str) -> dict[str, Any]:
    """Return the file's content, migrated to today's version.

    Raise InputError, with `remedy` where it fits, unless the file is whole and of this format.
    """
    if not path.is_file():
        raise InputError(f"{path}: no such file. {remedy}")
    try:
        with warnings.catch_warnings(action="ignore"):
            envelope = torch.load(path, map_location="cpu", weights_only=True)
        version = int(envelope["format"])
        if version <= form.version:  # a later one may be laid out otherwise, and is refused below
            kind = envelope["kind"]
            content = envelope["content"]
            is_intact = envelope["sha256"] == _checksum(content)
    except Exception:  # a damaged archive can fail in nearly any way
        raise InputError(f"{path}: damaged, or not a {form.name} file. {remedy}") from None
    form.check(version, path)
    if kind != form.name:
        raise InputError(f"{path}: a {kind} file, not a {form.name} file. {remedy}")
    if not is_intact:
        raise InputError(f"{path}: damaged (its checksum is wrong). {remedy}")
    return form.upgraded(_decompressed(content), version, path)


def _compressed(value: Any) -> Any:
    """Return the value with each large tensor in its dicts replaced by compressed bytes."""
    if type(value) is dict:
        return {key: _compressed(item) for key, item in value.items()}
    if not isinstance(value, torch.Tensor) or value.nbytes < COMPRESSED_FROM:
        return value
    array = value.cpu().contiguous().numpy()
    data = bytearray(zstandard.compress(array.data.cast("B"), 1))
    return {
        "zstd": torch.frombuffer(data, dtype=torch.uint8),
        "dtype": array.dtype.str,
        "shape": array.shape,
    }


def _decompressed(value: Any) -> Any:
    """Return the value with the tensors restored that `_compressed` replaced."""
    if type(value) is not dict:
        return value
    if value.keys() != {"zstd", "dtype", "shape"}:
        return {key: _decompressed(item) for key, item in value.items()}
    data = bytearray(zstandard.decompress(value["zstd"].numpy().data))
    return torch.from_numpy(np.frombuffer(data, value["dtype"]).reshape(value["shape"]))


def _checksum(content: Any) -> str:
    """Return a SHA-256 of nested dicts, lists, tensors and plain values."""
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
