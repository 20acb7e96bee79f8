"""The keeper is the one way by which a file in a run folder is replaced or deleted.

The checksum of a file goes into the folder's record before the file takes its place, as in a
write-ahead log. A file is destroyed only if it has a checksum that is on record, or once a copy
of it is in `kept/`. That is checked at the moment itself, so it holds wherever a command is killed.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from assembly_sim.io.output import copy_file
from assembly_sim.io.runs.ownership import (
    RECORD_FILE,
    checksum,
    names_in,
    read_record,
    write_record,
)
from assembly_sim.support.errors import InputError
from assembly_sim.support.screen import say

KEPT = "kept"


class Keeper:
    """A Keeper changes the files of a locked folder, and the folder's record with them.

    Files go by their names within the folder. A method that would lose one of the user's raises
    InputError instead.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @contextmanager
    def replacing(self, drafts: Mapping[str, Path]) -> Iterator[None]:
        """Record these drafts' checksums, and let the block put each in place under its name.

        A file that would be replaced, and that the record cannot vouch for, is first copied to
        `kept/`.
        """
        if RECORD_FILE in drafts or all(map(read_record(self.folder).is_lent, drafts)):
            yield
            return
        pending = {name: checksum(draft) for name, draft in drafts.items()}
        self._protect([name for name in pending if pending[name] != checksum(self.folder / name)])
        record = read_record(self.folder)
        record.pending.update(pending)
        write_record(self.folder, record)
        try:
            yield
        finally:
            with suppress(InputError):  # on a full disk, the next reader settles what is pending
                write_record(self.folder, read_record(self.folder))

    def delete(self, names: Sequence[str]) -> None:
        """Delete these files in this order, or none if one of them is the user's.

        A file that the record cannot vouch for is first copied to `kept/`.
        """
        self._protect(names)
        record = read_record(self.folder)
        for name in names:
            (self.folder / name).unlink(missing_ok=True)
            record.written.pop(name, None)
        write_record(self.folder, record)

    @contextmanager
    def lending(self, *patterns: str) -> Iterator[None]:
        """Let a library or another process write the files that match, during the block.

        Their content is not known beforehand, so it is recorded at the end. After a kill they
        are unverified.
        """
        self._protect(names_in(self.folder, patterns))
        record = read_record(self.folder)
        for name in names_in(self.folder, patterns):
            record.written.pop(name, None)
        record.lent.extend(patterns)
        write_record(self.folder, record)
        try:
            yield
        finally:
            with suppress(InputError, OSError):  # the record then stays as if after a kill
                record = read_record(self.folder)
                for name in names_in(self.folder, patterns):
                    record.written[name] = checksum(self.folder / name)
                record.lent[:] = [pattern for pattern in record.lent if pattern not in patterns]
                write_record(self.folder, record)

    def keep_copies(self, names: Sequence[str]) -> None:
        """Copy these files into `kept/`, print a notice, and record that they may be replaced."""
        for name in names:
            copy_file(self.folder / name, self._place_for_copy(name))
        record = read_record(self.folder)
        record.written.update({name: checksum(self.folder / name) for name in names})
        record.unverified.difference_update(names)
        write_record(self.folder, record)
        say(
            f"The folder's record cannot tell whether you changed {len(names)} file(s), such as "
            f"{names[0]}. Copies are in {self.folder / KEPT}",
            error=True,
        )

    def _protect(self, names: Sequence[str]) -> None:
        """See that nothing is lost if these files go.

        Raise InputError if one is the user's. Copy those with no checksum on record into `kept/`.
        """
        record = read_record(self.folder)
        present = [name for name in names if os.path.lexists(self.folder / name)]
        for name in present:
            if not record.may_replace(self.folder, name):
                raise InputError(
                    f"{self.folder / name}: the run would overwrite it, and it is not as "
                    f"{record.command} wrote it. Move it away, and try again"
                )
        if unverified := [name for name in present if name in record.unverified]:
            self.keep_copies(unverified)

    def _place_for_copy(self, name: str) -> Path:
        """Return a free name with a number in it, by which no command takes the copy for output."""
        path = self.folder / KEPT / name
        numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(1))
        return next(place for place in numbered if not os.path.lexists(place))
