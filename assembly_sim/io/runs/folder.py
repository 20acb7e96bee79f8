"""A run folder has its files, the command that it belongs to, and a lock.

This module imports no torch.
"""

import csv
import hashlib
import json
import os
import platform
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any, Self, cast

import yaml
from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from assembly_sim.io.lines.line_file import load_line, save_line
from assembly_sim.io.output import DRAFTS, copy_file, guarded, write_json, write_text
from assembly_sim.io.runs.analysis import Analysis
from assembly_sim.io.runs.formats import ANALYSIS, RESULTS, SETTINGS
from assembly_sim.io.runs.keeper import Keeper
from assembly_sim.io.runs.ownership import (
    SETTINGS_HEADER,
    Record,
    checksum,
    outputs_in,
    read_record,
    write_record,
)
from assembly_sim.io.runs.results import Scores
from assembly_sim.io.runs.stored_plans import named_plans, plans_from
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.support.errors import InputError
from assembly_sim.support.settings import Checked, Settings, dotted, validated

LOCK_FILE = ".run.lock"
LIBRARIES = ("assembly-sim", "numba", "numpy", "ortools", "simpy", "torch")
ELSEWHERE = "Use another run folder (out=DIR)"


class RunFolder:
    """A RunFolder reads and writes a run's files. Write only inside `claimed` or `continued`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = path = Path(path).expanduser()
        self.line_file = path / "line.yaml"
        self.settings_file = path / "config.yaml"
        self.policy_file = path / "policy.pt"
        self.resume_file = path / "resume.pt"
        self.results_file = path / "results.json"
        self.analysis_file = path / "analysis.json"
        self.replications_file = path / "replications.csv"
        self.report_file = path / "report.html"
        self.tuned_on_file = path / "tuned_on.yaml"
        self.plans_file = path / "plans.json"
        self.tensorboard = path / "tensorboard"
        self.inputs = path / "input"
        self.keeper = Keeper(path)
        self._taken_at = time.process_time()

    def __str__(self) -> str:
        return str(self.path)

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    @property
    def command(self) -> str | None:
        """The command whose files are in the folder, or None if there are none."""
        command = read_record(self.path).command
        return command if outputs_in(self.path, command) else None

    @property
    def is_finished(self) -> bool:
        """Whether results.json exists."""
        return self.results_file.exists()

    def is_same(self, other: "RunFolder") -> bool:
        return self.path.resolve() == other.path.resolve()

    @contextmanager
    def claimed(self, command: str, inputs: Iterable[Path] = ()) -> Iterator[Self]:
        """Lock the folder during the block for a new run, which may replace the command's last.

        Raise InputError if the folder is in use, or if anything else would be lost: another
        command's run, a file of the user's, one that they have edited, or one of the `inputs`. The
        folder is made if it is missing, its record is rewritten, and half-written files are
        deleted.
        """
        with self._locked():
            if (holder := self.command) not in (None, command):
                raise InputError(
                    f"{self}: holds a run of {holder}, which would be lost. {ELSEWHERE}"
                )
            record = read_record(self.path).taken_over(self.path, command)
            sources = {path.resolve() for path in inputs}
            for name in outputs_in(self.path, command):
                is_input = (self / name).resolve() in sources
                if is_input or not record.may_replace(self.path, name):
                    cause = "it is an input" if is_input else f"it is not as {command} wrote it"
                    raise InputError(
                        f"{self / name}: {command} would overwrite it, and {cause}. {ELSEWHERE}"
                    )
            with self._recorded(record):
                yield self

    @contextmanager
    def continued(self, command: str) -> Iterator[Self]:
        """Lock the folder during the block, to add to its run. Raise InputError if it is in use.

        A write in the block raises InputError if it would replace a file of the user's. As in
        `claimed`, the folder's record is rewritten and half-written files are deleted.
        """
        with self._locked(), self._recorded(read_record(self.path).taken_over(self.path, command)):
            yield self

    def may_be_replaced_by(self, command: str) -> bool:
        """Tell whether this command wrote here last, and could now replace that run.

        It could not if the run is a stopped one that can go on. To find out, this briefly claims
        the folder, which rewrites its record and deletes half-written files.
        """
        with suppress(InputError):
            if read_record(self.path).command == command:
                with self.claimed(command):
                    return self.is_finished or not self.resume_file.exists()
        return False

    def owns(self, file: Path) -> bool:
        """Tell whether the folder's command wrote this file, and nobody has changed it."""
        return read_record(self.path).owns(self.path, file.relative_to(self.path).as_posix())

    def clear(self) -> None:
        """Remove the files of the last run, so that none passes for the new one's.

        Raise InputError, and remove none, if the user has changed one of them.
        """
        self.keeper.delete(outputs_in(self.path, self.command))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Make the folder and hold its lock during the block. Raise InputError if that fails."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            held = FileLock(self / LOCK_FILE).acquire(blocking=False)
        except Timeout:
            raise InputError(f"{self}: another command is using it. Wait, or use another") from None
        except OSError as error:
            raise InputError(f"{self}: cannot be written ({error.strerror})") from None
        with held:
            yield

    @contextmanager
    def _recorded(self, record: Record) -> Iterator[None]:
        """Write this record and delete half-written files, then guard the folder during the block.

        Each file that the block writes here is recorded, and may not replace one of the user's.
        """
        write_record(self.path, record)
        self._remove_drafts()
        with guarded(self.path, self.keeper.replacing):
            yield

    def _remove_drafts(self) -> None:
        """Remove what a killed command had half written."""
        for folder in (self.path, self.inputs, self / "remedies"):
            for draft in folder.glob(DRAFTS):
                if draft.is_dir():
                    shutil.rmtree(draft)
                else:
                    draft.unlink()

    def keep_inputs(self, sources: Sequence[Path]) -> None:
        """Copy the user's files into `input/`. Raise InputError if an edited copy is there."""
        for source in sources:
            if checksum(source) != checksum(self.inputs / source.name):
                copy_file(source, self.inputs / source.name)

    def copy_run(self, source: "RunFolder") -> None:
        """Take a copy of another folder's run, in place of the last one here."""
        self.keep_inputs([file for file in source.inputs.glob("*") if file.is_file()])
        self.clear()
        for name in reversed(outputs_in(source.path, source.command)):  # the results come last
            copy_file(source / name, self / name)

    def read_line(self) -> Line:
        return load_line(self.line_file)

    def read_tuned_on(self) -> Line:
        """Return the line that the run's rules were tuned on, for a run with no policy file."""
        return load_line(self.tuned_on_file) if self.tuned_on_file.exists() else self.read_line()

    def write_line(self, spec: Line) -> None:
        save_line(spec, self.line_file)

    def read_plans(self, spec: Line) -> Array | None:
        """Return the copy of the policy file's plans, or None if it is missing or damaged."""
        with suppress(OSError, ValueError, KeyError, TypeError, IndexError):
            if self.owns(self.plans_file):
                return plans_from(spec, json.loads(self.plans_file.read_bytes())).astype("int16")
        return None

    def write_plans(self, spec: Line, plans: Array) -> None:
        """Write plans.json, a copy of the policy file's plans that can be read without torch."""
        write_json(self.plans_file, named_plans(spec, plans.tolist()))

    def read_settings(self, schema: type[Checked]) -> Checked:
        """Return config.yaml, upgraded and validated. Raise InputError if missing or damaged."""
        path = self.settings_file
        if not path.is_file():
            raise InputError(f"{self}: no {path.name} here. Give the folder of a training run")
        with _reporting_damage(path):
            stored = dict(yaml.safe_load(path.read_bytes()))
        SETTINGS.check(stored.get("format", 1), path)
        with _reporting_damage(path):
            return validated(schema, SETTINGS.unstamped(stored, path))

    def write_settings(self, settings: Settings) -> None:
        text = yaml.safe_dump(SETTINGS.stamped(settings.model_dump(mode="json")), sort_keys=False)
        write_text(self.settings_file, SETTINGS_HEADER + text)

    def read_results(self) -> dict[str, Any]:
        """Return the results of any command. Raise InputError if none can be read."""
        content = _read_json(self.results_file, "Run the command again")
        return RESULTS.stamped(RESULTS.unstamped(content, self.results_file))

    def read_scores(self) -> Scores:
        """Return the results of `train` or `evaluate`. Raise InputError if there are no such."""
        results = self.read_results()
        if "policies" not in results:
            raise InputError(f"{self}: no policy was tested here. Give a run of train or evaluate")
        try:
            TypeAdapter(Scores).validate_python(results)
        except ValidationError as error:
            place = dotted(error.errors()[0]["loc"])
            raise InputError(
                f"{self.results_file}: damaged at {place}. Run the command again"
            ) from None
        return cast(Scores, results)

    def write_scores(self, results: Scores) -> None:
        """Add the libraries' versions and the processor time to the results, and write them.

        The time counts from when this object was made.
        """
        versions = {name: metadata.version(name) for name in LIBRARIES}
        results["versions"] = versions | {"python": platform.python_version()}
        results["cpu_seconds"] = round(time.process_time() - self._taken_at, 1)
        self.write_results(results)

    def write_results(self, results: Mapping[str, Any]) -> None:
        write_json(self.results_file, RESULTS.stamped(results), indent=2)

    def read_rates(self) -> dict[str, list[float]]:
        """Return each policy's profit rate by replication; empty if the file is gone or damaged."""
        rates: dict[str, list[float]] = {}
        try:
            with self.replications_file.open(encoding="utf-8-sig", newline="") as file:
                for row in csv.DictReader(file):
                    rates.setdefault(row["policy"], []).append(float(row["profit_rate"]))
        except (OSError, ValueError, KeyError, csv.Error):
            return {}
        return rates

    def read_analysis(self, results: Scores) -> Analysis | None:
        """Return the analysis of these results, or None if there is none, as after a kill.

        Raise InputError if the file is damaged or from a later release.
        """
        if not self.analysis_file.exists():
            return None
        content = _read_json(self.analysis_file, "Delete it, and `report` simulates it again")
        analysis = ANALYSIS.unstamped(content, self.analysis_file)
        return cast(Analysis, analysis) if analysis.get("results") == _digest(results) else None

    def write_analysis(self, results: Scores, analysis: Analysis) -> None:
        """Write analysis.json, with a hash that ties it to these results."""
        write_json(self.analysis_file, ANALYSIS.stamped({"results": _digest(results), **analysis}))


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    """Turn an error from parsing or upgrading in the block into an InputError about `path`."""
    try:
        yield
    except (yaml.YAMLError, ValueError, TypeError, KeyError) as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"{path}: damaged ({reason}). Restore it, or train again") from None


def _read_json(path: Path, remedy: str) -> dict[str, Any]:
    """Return a stored JSON object. Raise InputError, with `remedy` if it is damaged or foreign."""
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the folder of a finished run") from None
    except ValueError as error:
        raise InputError(f"{path}: damaged ({error}). {remedy}") from None
    if not isinstance(content, dict) or "format" not in content:
        raise InputError(f"{path}: not a file of assembly-sim. {remedy}")
    return content


def _digest(results: Scores) -> str:
    """Return a hash of the results, which ties an analysis to the results it was made for."""
    return hashlib.sha256(json.dumps(results, sort_keys=True).encode()).hexdigest()
