"""The options hold what a user can say about how records are read. The answers file keeps them."""

import os
import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, ValidationInfo, field_validator

from assembly_sim.calibration.logs.history import Kind, Meaning
from assembly_sim.io.runs.formats import ANSWERS
from assembly_sim.io.tables.cells import is_number
from assembly_sim.io.tables.dates import DateStyle, is_date
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.reading import FULL_HEADER_BONUS
from assembly_sim.io.tables.roles import Entries, NamedColumns, as_entries
from assembly_sim.io.tables.titles import mentions, words
from assembly_sim.io.yaml_file import inline_yaml, read_yaml
from assembly_sim.model.spec import Line
from assembly_sim.model.units import KNOWN_UNITS, stated_time, unit_of
from assembly_sim.model.values import Amount, Name
from assembly_sim.support.errors import InputError
from assembly_sim.support.settings import Settings, validated

MEANINGS = {meaning.name.lower(): meaning for meaning in Meaning}
MEANINGS |= {"preventive": Meaning.SERVICE, "other": Meaning.IGNORED}
"""The words for what a group means, as in `codes=PM03:routine`."""
VERDICTS = {"right": "it is right", "ignored": "leave the row out"}
VERDICTS |= {"no end": "its end is unknown", "no cost": "its cost is unknown"}
"""What can be said of a row that stands out, besides the true day of its start."""
ANSWERS_HEADER = (
    "# How this plant's exports are read. Give it to fit or schedule as answers=FILE.\n"
    "# Its keys are those of the command line, which goes first.\n"
)
_PAIRS = {
    "codes": (f"WORD:MEANING, with one of: {', '.join(MEANINGS)}", f"(?i){'|'.join(MEANINGS)}"),
    "names": ("the export's name, a colon, and the right name", ".+"),
    "rows": (
        f"ROW:2027-01-31, or with one of: {', '.join(VERDICTS)}",
        "|".join(VERDICTS) + "|[-0-9]{10}",
    ),
}
_TIMES = ("meter", "life", "any time", "start", "planned start", "reported", "end", "upper")


class Purpose(NamedTuple):
    """A Purpose says what the command that reads an export will do with it."""

    line: Line | None = None
    list_from: datetime | None = None
    """The first date of a list of jobs. A list needs dates, and takes its times in minutes."""
    has_last_day: bool = False
    """Whether the user has stated the day on which the log ends."""
    unit: str | None = None
    """The unit of time of a file that was read before, which the others must share."""

    @property
    def is_local(self) -> bool:
        """Whether dates will be laid on the plant's shifts."""
        return bool(self.list_from or (self.line and self.line.calendar))


def _as_paths(value: Any) -> Any:
    """Return a setting as a list of paths. The name of a single file may itself be in brackets."""
    paths = [value] if isinstance(value, str) and os.path.exists(value) else as_entries(value)
    return [os.path.expanduser(str(path)) for path in paths]


Paths = Annotated[tuple[Path, ...], BeforeValidator(_as_paths)]


class Titles(NamedColumns):
    """Titles holds the keys under `columns`, which conf/fit.yaml explains."""

    time: str | None = None
    end: str | None = None
    time_of_day: str | None = None
    end_time_of_day: str | None = None
    lower: str | None = None
    failed: str | None = None
    activity: str | Entries | None = None
    entry: str | None = None
    count: str | None = None
    survivors: str | None = None
    station: str | Entries | None = None
    component: str | None = None
    duration: str | None = None
    status: str | None = None
    cost: str | Entries | None = None
    order: str | None = None
    due: str | None = None
    trade: str | None = None
    description: str | None = None
    text: str | Entries | None = None
    value: str | None = None

    def score(self, row: Sequence[str]) -> int:
        """Rate a row as a header, by its known titles. It is a whole one if it has the time's.

        Any row of mere words rates a little. A row with a number or a date is data.
        """
        cells = [cell for cell in row if cell]
        has_date = any(mentions(cell, ["date"]) for cell in cells)
        has_time = has_date or self.has_title_for(row, "time", *_TIMES, "duration")
        initials = "".join(cell[0] for cell in cells) if len(cells) > 1 else "".join(cells)
        if not has_time and any(map(str.isdigit, initials)):
            return 0
        if any(is_number(cell) or is_date(cell) for cell in cells):
            return 0
        roles = {"failed": ("event", "not failed"), "station": ("unit",)}
        roles |= {role: (role,) for role in ("end", "entry", "count", "component", "duration")}
        count = sum(self.has_title_for(row, role, *known) for role, known in roles.items())
        if has_time:
            return FULL_HEADER_BONUS + 4 * count + min(3, len(cells))
        return min(FULL_HEADER_BONUS - 1, count + len(cells))


class Units(Settings):
    """Units says what a 1 stands for: a unit such as `min`, or a time such as `1000 h`."""

    time: str | None = None
    duration: str | None = None

    @field_validator("*")
    @classmethod
    def _check_time(cls, text: str | None) -> str | None:
        if text is not None and not (unit_of(text) or 0 < (stated_time(text, "s") or 0) < 1e15):
            raise ValueError(f"write a time such as 1000 h, or one of: {KNOWN_UNITS}")
        return text


class LogOptions(DateStyle):
    """LogOptions holds the keys of conf/fit.yaml that say how records are read."""

    kind: Kind | None = None
    time_unit: Name | None = None
    failure: Entries = ()
    preventive: Entries = ()
    overhaul: Entries = ()
    codes: Entries = ()
    done: Entries = ()
    not_done: Entries = ()
    assets: Entries = ()
    other_assets: Literal["ignored"] | None = None
    names: Entries = ()
    rows: Entries = ()
    short_stop: Amount | None = None
    same_stop: Amount | None = None
    same_visit: Literal["service", "failure"] | None = None
    row_order: Literal["time", "any"] | None = None
    units: Units = Units()
    columns: Titles = Titles()

    @field_validator("codes", "names", "rows")
    @classmethod
    def _check_pairs(cls, entries: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        form, pattern = _PAIRS[info.field_name or ""]
        for entry, (name, value) in zip(entries, pairs_in(entries), strict=True):
            if not (name and re.fullmatch(pattern, value)):
                raise ValueError(f"write {entry!r:.60} as {form}")
            if info.field_name == "rows" and value not in VERDICTS:
                date.fromisoformat(value)
        return entries

    def verdicts_on(self, name: str) -> list[str]:
        """Return what `rows` says of the row of this name."""
        return [verdict for row, verdict in pairs_in(self.rows) if words(row) == words(name)]


def verdict_answer(name: str, verdict: str) -> Answer:
    """Return the answer that gives a verdict, or a true day, to the row of this name."""
    meaning = VERDICTS.get(verdict, f"it began on {verdict}")
    return Answer({"rows": f"{words(name)}:{verdict}"}, meaning)


def pairs_in(entries: Sequence[str]) -> list[tuple[str, str]]:
    """Split entries such as `PM03:routine` at their last colon."""
    parts = (entry.rpartition(":") for entry in entries)
    return [(name.strip(), value.strip()) for name, _, value in parts]


def keys_of(options: LogOptions) -> dict[str, Any]:
    """Return the keys that are given, as they are typed: `columns.time`."""
    keys = options.model_dump(include=set(LogOptions.model_fields), exclude_defaults=True)
    for group in ("columns", "units"):
        members = keys.pop(group, {})
        keys |= {f"{group}.{key}": value for key, value in members.items()}
    return keys


def with_keys(options: LogOptions, keys: Mapping[str, Any]) -> LogOptions:
    """Return the options with these keys replaced, except that a list grows. Raise InputError."""
    data = options.model_dump(include=set(LogOptions.model_fields))
    for key, value in keys.items():
        group, _, name = key.rpartition(".")
        place = data[group] if isinstance(data.get(group), dict) else data
        before = place.get(name)
        if isinstance(before, tuple) and name not in ("assets", "station", "cost"):
            added = tuple(as_entries(value))
            value = tuple(entry for entry in before if entry not in added) + added
        place[key if place is data else name] = value
    return validated(LogOptions, data)


def read_answers(path: Path) -> LogOptions:
    """Return the options in an answers file of any version. Raise InputError if it is wrong."""
    document = read_yaml(path)
    if not isinstance(document.data, dict):
        raise InputError(f"{path}: expected keys such as `columns:`. Give a file that fit wrote")
    for location, text in document.problems:
        raise InputError(f"{path}: {location[-1]}: {text}")
    version = str(document.data.pop("version", ANSWERS.version))
    keys = ANSWERS.upgraded(
        document.data, int(version[:9]) if version.isdecimal() else version, path
    )
    try:
        return validated(LogOptions, keys)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def answers_text(options: LogOptions) -> str:
    """Return the text of an answers file, which is empty if there is nothing to keep."""
    lines = []
    for key, value in options.model_dump(mode="json", exclude_defaults=True).items():
        if key in ("codes", "names", "rows"):
            lines += [f"{key}:\n", *(f"  - {inline_yaml(entry)}\n" for entry in value)]
        else:
            lines.append(f"{key}: {inline_yaml(value)}\n")
    return f"{ANSWERS_HEADER}version: {ANSWERS.version}\n{''.join(lines)}" if lines else ""
