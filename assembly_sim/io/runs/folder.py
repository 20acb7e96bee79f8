"""A run folder: its files, the command that it belongs to, and its lock. Imports no torch."""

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
    """Reading is free. Write only inside `claimed` or `continued`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = path = Path(path).expanduser()
        self.line_file, self.settings_file = path / "line.yaml", path / "config.yaml"
        self.policy_file, self.resume_file = path / "policy.pt", path / "resume.pt"
        self.results_file, self.analysis_file = path / "results.json", path / "analysis.json"
        self.replications_file, self.report_file = path / "replications.csv", path / "report.html"
        self.tuned_on_file, self.plans_file = path / "tuned_on.yaml", path / "plans.json"
        self._taken_at = time.process_time()
        self.tensorboard, self.inputs = path / "tensorboard", path / "input"
        self.keeper = Keeper(path)

    def __str__(self) -> str:
        return str(self.path)

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    @property
    def command(self) -> str | None:
        """The one whose files are here."""
        command = read_record(self.path).command
        return command if outputs_in(self.path, command) else None

    @property
    def is_finished(self) -> bool:
        return self.results_file.exists()

    def is_same(self, other: "RunFolder") -> bool:
        return self.path.resolve() == other.path.resolve()

    @contextmanager
    def claimed(self, command: str, inputs: Iterable[Path] = ()) -> Iterator[Self]:
        """For a new run, which may replace the last of the same command.

        Raises InputError if the folder is in use, or if anything else would be lost: another
        command's run, a file of the user's, one that they have edited, or one of the `inputs`.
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
        """For adding to the run that is here. Raises InputError if the folder is in use.

        A write in the block raises InputError if it would replace a file of the user's.
        """
        with self._locked(), self._recorded(read_record(self.path).taken_over(self.path, command)):
            yield self

    def is_own(self, command: str) -> bool:
        """Whether this command wrote here last, and could now replace that."""
        with suppress(InputError):
            if read_record(self.path).command == command:
                with self.claimed(command):
                    return self.is_finished or not self.resume_file.exists()
        return False

    def owns(self, file: Path) -> bool:
        """Whether the folder's command wrote this file, and nobody has changed it."""
        return read_record(self.path).owns(self.path, file.relative_to(self.path).as_posix())

    def clear(self) -> None:
        """Remove the files of the last run, so that none passes for the new one's."""
        self.keeper.delete(outputs_in(self.path, self.command))

    @contextmanager
    def _locked(self) -> Iterator[None]:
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
        """Begin with this record, and pass all that the block writes here through the keeper."""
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
        """Copy the user's files into `input/`. Raises InputError if an edited copy is there."""
        for source in sources:
            if checksum(source) != checksum(self.inputs / source.name):
                copy_file(source, self.inputs / source.name)

    def copy_run(self, other: "RunFolder") -> None:
        """Take a copy of another folder's run, in place of the last one here."""
        self.keep_inputs([file for file in other.inputs.glob("*") if file.is_file()])
        self.clear()
        for name in reversed(outputs_in(other.path, other.command)):  # the results come last
            copy_file(other / name, self / name)

    def read_line(self) -> Line:
        return load_line(self.line_file)

    def read_tuned_on(self) -> Line:
        """The line that a run's rules were made for, where they have no policy file."""
        return load_line(self.tuned_on_file) if self.tuned_on_file.exists() else self.read_line()

    def write_line(self, spec: Line) -> None:
        save_line(spec, self.line_file)

    def read_plans(self, spec: Line) -> Array | None:
        """The copy of the policy file's plans. None if there is none, or if it is damaged."""
        with suppress(OSError, ValueError, KeyError, TypeError, IndexError):
            if self.owns(self.plans_file):
                return plans_from(spec, json.loads(self.plans_file.read_bytes())).astype("int16")
        return None

    def write_plans(self, spec: Line, plans: Array) -> None:
        write_json(self.plans_file, named_plans(spec, plans.tolist()))

    def read_settings(self, schema: type[Checked]) -> Checked:
        path = self.settings_file
        if not path.is_file():
            raise InputError(f"{self}: no {path.name} here. Give the folder of a training run")
        with _damage_named(path):
            stored = dict(yaml.safe_load(path.read_bytes()))
        SETTINGS.check(stored.get("format", 1), path)
        with _damage_named(path):
            return validated(schema, SETTINGS.unstamped(stored, path))

    def write_settings(self, settings: Settings) -> None:
        text = yaml.safe_dump(SETTINGS.stamped(settings.model_dump(mode="json")), sort_keys=False)
        write_text(self.settings_file, SETTINGS_HEADER + text)

    def read_results(self) -> dict[str, Any]:
        """Of any command. Raises InputError if there are none that can be read."""
        content = _read_json(self.results_file, "Run the command again")
        return RESULTS.stamped(RESULTS.unstamped(content, self.results_file))

    def read_scores(self) -> Scores:
        """The results of `train` or `evaluate`."""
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
        """With the versions that made them, and the processor's time since the folder was taken."""
        versions = {name: metadata.version(name) for name in LIBRARIES}
        results["versions"] = versions | {"python": platform.python_version()}
        results["cpu_seconds"] = round(time.process_time() - self._taken_at, 1)
        self.write_results(results)

    def write_results(self, results: Mapping[str, Any]) -> None:
        write_json(self.results_file, RESULTS.stamped(results), indent=2)

    def read_rates(self) -> dict[str, list[float]]:
        """Each policy's profit rate in each replication; none if that file is gone or damaged."""
        rates: dict[str, list[float]] = {}
        try:
            with self.replications_file.open(encoding="utf-8-sig", newline="") as file:
                for row in csv.DictReader(file):
                    rates.setdefault(row["policy"], []).append(float(row["profit_rate"]))
        except (OSError, ValueError, KeyError, csv.Error):
            return {}
        return rates

    def read_analysis(self, results: Scores) -> Analysis | None:
        """None if there is none for these results, as after an interruption."""
        if not self.analysis_file.exists():
            return None
        content = _read_json(self.analysis_file, "Delete it, and `report` simulates it again")
        analysis = ANALYSIS.unstamped(content, self.analysis_file)
        return cast(Analysis, analysis) if analysis.get("results") == _digest(results) else None

    def write_analysis(self, results: Scores, analysis: Analysis) -> None:
        write_json(self.analysis_file, ANALYSIS.stamped({"results": _digest(results), **analysis}))


@contextmanager
def _damage_named(path: Path) -> Iterator[None]:
    try:
        yield
    except (yaml.YAMLError, ValueError, TypeError, KeyError) as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"{path}: damaged ({reason}). Restore it, or train again") from None


def _read_json(path: Path, remedy: str) -> dict[str, Any]:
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
    return hashlib.sha256(json.dumps(results, sort_keys=True).encode()).hexdigest()
