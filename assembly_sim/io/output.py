"""Write a file so that a failure, a kill or a power cut leaves the old or the new one whole.

A file is written as a draft beside its place, and then renamed. Inside a `guarded` folder the guard
sees each draft first, and may refuse it.
"""

import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from assembly_sim.support.errors import InputError

DRAFTS = ".assembly-sim-*.draft"

Guard = Callable[[Mapping[str, Path]], AbstractContextManager[None]]
"""A guard gets drafts by the names that they are to take in its folder, and raises to refuse them.
They are put in place inside the block that it returns."""

_guards: dict[Path, Guard] = {}


@contextmanager
def guarded(folder: Path, guard: Guard) -> Iterator[None]:
    """Pass every file that this module writes under `folder` through `guard`, during the block."""
    key = folder.resolve()
    _guards[key] = guard
    try:
        yield
    finally:
        del _guards[key]


def _approved(folder: Path, drafts: Mapping[str, Path]) -> AbstractContextManager[None]:
    """Hand drafts for `folder` to the guard of that folder or of the nearest one above it."""
    folder = folder.absolute()
    for parent in (folder, *folder.parents):
        if parent.match(DRAFTS):  # what is in a folder of drafts is approved when it leaves
            break
        if guard := _guards.get(parent.resolve()):
            inside = folder.relative_to(parent)
            return guard({(inside / name).as_posix(): draft for name, draft in drafts.items()})
    return nullcontext()


def draft_of(path: Path, process: int) -> Path:
    """Return where the process with that id writes `path` until it is whole."""
    return path.with_name(DRAFTS.replace("*", f"{process}-{path.name[:40]}"))


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a draft path, which replaces `path` if the block ends well. Make missing folders.

    Raise InputError if the file cannot be written, or if its folder's guard refuses it.
    """
    draft = draft_of(path, os.getpid())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with _approved(path.parent, {path.name: draft}):
            _put_in_place(draft, path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error})") from None
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def writing_together(folder: Path) -> Iterator[Path]:
    """Yield a folder for drafts, which then all replace their namesakes in `folder`, or none.

    Raise InputError if one cannot be written, or if the folder's guard refuses it.
    """
    scratch = folder / DRAFTS.replace("*", secrets.token_hex(4))
    new, old = scratch / "new", scratch / "old"
    try:
        new.mkdir(parents=True)
        old.mkdir()
        yield new
        drafts = {draft.name: draft for draft in sorted(new.iterdir())}
        with _approved(folder, drafts):
            _put_all_in_place(drafts, folder, old)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror or error})") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _put_all_in_place(drafts: Mapping[str, Path], folder: Path, backups: Path) -> None:
    """Rename each draft into `folder`, after copying the file that it replaces into `backups`.

    If one fails, put back what the others replaced, and raise InputError.
    """
    replaced = []
    try:
        for name, draft in drafts.items():
            if (folder / name).exists():
                shutil.copy2(folder / name, backups / name)
            _put_in_place(draft, folder / name)
            replaced.append(name)
        replaced.clear()
    except OSError as error:
        reason = error.strerror or error
        raise InputError(
            f"{folder / name}: cannot be written ({reason}). Close it, if it is open"
        ) from None
    finally:
        for name in replaced:
            if (backups / name).exists():
                (backups / name).replace(folder / name)
            else:
                (folder / name).unlink()


def _put_in_place(draft: Path, path: Path) -> None:
    """Rename the draft. The disk has its content before, and its new name before this returns."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(path)
    with suppress(OSError):  # Windows and some network drives cannot flush a folder
        descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def copy_file(source: Path, path: Path) -> None:
    """Copy `source` over `path` atomically. Raise InputError if that fails."""
    with writing(path) as draft:
        shutil.copyfile(source, draft)


def write_text(path: Path, text: str) -> None:
    """Write the text atomically, as UTF-8 on every platform. Raise InputError if that fails."""
    with writing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def plain_json(content: Any) -> Any:
    """Return content as it reads back from strict JSON, in which NaN and infinity become null."""
    loose = json.dumps(content, default=lambda array: array.tolist())
    return json.loads(loose, parse_constant=lambda _: None)


def write_json(path: Path, content: Any, indent: int | None = None) -> None:
    """Write content as `write_text` does, in strict JSON: NaN and infinity become null."""
    write_text(path, json.dumps(plain_json(content), indent=indent, ensure_ascii=False) + "\n")


def unused_path(path: Path, text: str) -> Path:
    """Return `path`, or a numbered sibling if writing `text` there would destroy a user's edits."""
    candidate = path
    number = 1
    while candidate.is_file() and candidate.read_bytes() != text.encode(errors="backslashreplace"):
        number += 1
        candidate = path.with_stem(f"{path.stem}-{number}")
    return candidate
