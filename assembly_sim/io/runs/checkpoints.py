"""Files of tensors and plain values: versioned, checksummed, atomic, and safe to load."""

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

PACKED_FROM = 2**20
"""Bytes. Larger tensors, such as the replay's rows, are compressed."""


def save(path: Path, form: Format, content: dict[str, Any]) -> None:
    content, archive = _packed(content), io.BytesIO()
    envelope = {"format": form.version, "kind": form.name, "sha256": _checksum(content)}
    torch.save(envelope | {"content": content}, archive)  # on a full disk it would hide the cause
    with writing(path) as draft:
        draft.write_bytes(archive.getbuffer())


def load(path: Path, form: Format, remedy: str) -> dict[str, Any]:
    """The content in today's version.

    Raises InputError, with `remedy` where it fits, unless the file is whole and of this format.
    """
    if not path.is_file():
        raise InputError(f"{path}: no such file. {remedy}")
    try:
        with warnings.catch_warnings(action="ignore"):
            envelope = torch.load(path, map_location="cpu", weights_only=True)
        if (version := int(envelope["format"])) <= form.version:
            found, content = envelope["kind"], envelope["content"]
            whole = envelope["sha256"] == _checksum(content)
    except Exception:  # a damaged archive can fail in nearly any way
        raise InputError(f"{path}: damaged, or not a {form.name} file. {remedy}") from None
    form.check(version, path)
    if found != form.name:
        raise InputError(f"{path}: a {found} file, not a {form.name} file. {remedy}")
    if not whole:
        raise InputError(f"{path}: damaged (its checksum is wrong). {remedy}")
    return form.upgraded(_unpacked(content), version, path)


def _packed(value: Any) -> Any:
    if type(value) is dict:
        return {key: _packed(item) for key, item in value.items()}
    if not isinstance(value, torch.Tensor) or value.nbytes < PACKED_FROM:
        return value
    array = value.cpu().contiguous().numpy()
    data = bytearray(zstandard.compress(array.data.cast("B"), 1))
    return {
        "zstd": torch.frombuffer(data, dtype=torch.uint8),
        "dtype": array.dtype.str,
        "shape": array.shape,
    }


def _unpacked(value: Any) -> Any:
    if type(value) is not dict:
        return value
    if value.keys() != {"zstd", "dtype", "shape"}:
        return {key: _unpacked(item) for key, item in value.items()}
    data = bytearray(zstandard.decompress(value["zstd"].numpy().data))
    return torch.from_numpy(np.frombuffer(data, value["dtype"]).reshape(value["shape"]))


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
