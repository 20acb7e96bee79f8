"""Record which files in a folder a command wrote, so that it replaces those and no others."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import Field

from assembly_sim.io.output import write_text
from assembly_sim.io.runs.formats import RECORD
from assembly_sim.support.errors import InputError
from assembly_sim.support.settings import Settings

RECORD_FILE = ".run.json"
SETTINGS_HEADER = "# The settings of this run of assembly-sim. `resume` reads them.\n"
_REPORTED = ("analysis.json", "report.html", "maintenance_plan.csv", "changes.csv")
_SCORED = ("line.yaml", "replications.csv", *_REPORTED)
_WITH_AGENTS = ("policy.pt", "plans.json", "example_state.yaml", "example_state.csv")
LENT_IN_A_SWEEP = ("multirun.yaml", "optimization_results.yaml", "*/job.json")
"""The files of a sweep that Hydra writes, or the jobs, which may be other processes."""
OUTPUTS = {
    "train": (
        *("resume.pt", "results.json", "config.yaml", *_SCORED, *_WITH_AGENTS),
        "tensorboard/events.out.tfevents.*",
    ),
    "evaluate": ("results.json", "trace.csv", "tuned_on.yaml", *_SCORED, *_WITH_AGENTS),
    "solve": ("results.json", "policy.csv"),
    "balance": ("results.json", "assignment.csv", "balance.html", "line.schema.json"),
    "fit": ("results.json", "fit.html"),
    "gradcheck": ("results.json",),
    "recommend": ("results.json",),
    "schedule": ("results.json", "schedule.csv", "schedule.xlsx", "schedule.ics", "schedule.html"),
    "improve": ("results.json", "line.yaml", "improve.html", "remedies/[0-9][0-9]*_*.yaml"),
    "export": ("results.json", "maintenance.onnx", "reassignment.onnx"),
    "suite": ("results.json", "suite.csv"),
    "report": ("results.json",),
    "sweep": ("summary.csv", "jobs.csv", "summary.html", *LENT_IN_A_SWEEP),
}
"""What each command may replace. Files that are there to be edited get a new name instead.

A run is deleted in this order, so that what a kill leaves of it passes neither for a run that can
go on nor for a finished one."""
RELEASE_1_KEYS = {
    "policies": "evaluate",
    "optimum": "solve",
    "cycle_time": "balance",
    "mean_life": "fit",
    "max_error": "gradcheck",
    "decisions": "recommend",
    "report": "report",
}
"""The command that each key of results.json betrays. Release 1 kept no other record of it."""


class Record(Settings):
    """A Record is the content of `.run.json`. Files go by their names within the folder."""

    command: str | None = None
    written: dict[str, str] = Field(default_factory=dict)
    """The checksum of each file as the command wrote it."""
    pending: dict[str, str] = Field(default_factory=dict)
    """The checksums of files that are about to take their places."""
    lent: list[str] = Field(default_factory=list)
    """Patterns of the files that a library or another process is writing."""
    unverified: set[str] = Field(default_factory=set)
    """Files that the command probably wrote, but whose checksums were never recorded."""

    def owns(self, folder: Path, name: str) -> bool:
        """Tell whether the file is exactly as the command wrote it."""
        return name in self.written and self.written[name] == checksum(folder / name)

    def may_replace(self, folder: Path, name: str) -> bool:
        """Tell whether the command owns the file, or may replace it once it has kept a copy."""
        return name in self.unverified or self.owns(folder, name)

    def is_lent(self, name: str) -> bool:
        """Tell whether the file is one that a library or another process is writing."""
        return any(fnmatchcase(name, pattern) for pattern in self.lent)

    def taken_over(self, folder: Path, command: str) -> "Record":
        """Return the record with which `command` begins, which is blank if it was another's.

        Files that a library or another process was left writing become `unverified`.
        """
        if command != self.command:
            return Record(command=command)
        unrecorded = [
            name
            for name in outputs_in(folder, command)
            if name not in self.written and (folder / name).is_file()
        ]
        unverified = {name for name in unrecorded if name in self.unverified or self.is_lent(name)}
        return Record(command=command, written=self.written, unverified=unverified)


def names_in(folder: Path, patterns: Iterable[str]) -> list[str]:
    """Return the names, within `folder`, of the files that match, in the order of the patterns."""
    files = (file for pattern in patterns for file in sorted(folder.glob(pattern)))
    return [file.relative_to(folder).as_posix() for file in files]


def outputs_in(folder: Path, command: str | None) -> list[str]:
    """Return the names of the files that go by one of the command's outputs, whoever wrote them."""
    return names_in(folder, OUTPUTS.get(command or "", ()))


def checksum(file: Path) -> str:
    """Return the SHA-256 of a file's content, or "" if there is no such file."""
    if not file.is_file():
        return ""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def read_record(folder: Path) -> Record:
    """Return the folder's record, in which a pending file counts as written if it is in place.

    A pending file is one whose checksum was noted before it was written. Raise InputError if the
    record is damaged.
    """
    record = _stored_record(folder)
    for name, expected in record.pending.items():
        if checksum(folder / name) == expected:
            record.written[name] = expected
            record.unverified.discard(name)
    record.pending.clear()
    return record


def _stored_record(folder: Path) -> Record:
    """Return the record as it is on disk. A folder with none is taken to be from release 1."""
    path = folder / RECORD_FILE
    if not path.exists():
        return Record(command=_release_1_command(folder), lent=["*"])
    try:
        return Record(**RECORD.unstamped(json.loads(path.read_bytes()), path))
    except InputError:
        raise
    except (ValueError, TypeError, AttributeError):
        raise InputError(f"{path}: damaged. Delete it") from None


def write_record(folder: Path, record: Record) -> None:
    content = record.model_dump() | {"unverified": sorted(record.unverified)}
    write_text(folder / RECORD_FILE, json.dumps(RECORD.stamped(content), indent=2))


def _release_1_command(folder: Path) -> str | None:
    """Return the command of release 1 that the folder's files point to, or None."""
    with suppress(OSError):
        if (folder / "config.yaml").read_bytes().startswith(SETTINGS_HEADER.encode()):
            return "train"
    with suppress(OSError, ValueError, TypeError, KeyError):
        results = json.loads((folder / "results.json").read_bytes())
        if results["format"] == 1:
            return next((name for key, name in RELEASE_1_KEYS.items() if key in results), None)
    is_sweep = (folder / "multirun.yaml").exists() and any(folder.glob("*/job.json"))
    return "sweep" if is_sweep else None
