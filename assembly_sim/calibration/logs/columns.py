"""Which column of a plant's records holds what."""

from dataclasses import dataclass

from assembly_sim.calibration.logs.events import event_columns
from assembly_sim.calibration.logs.options import Kind, LogOptions
from assembly_sim.calibration.logs.time_columns import time_columns
from assembly_sim.calibration.logs.units import take_units
from assembly_sim.io.tables.cells import holds_counts, holds_numbers
from assembly_sim.io.tables.dates import looks_like_clock
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.roles import Roles, is_numbering
from assembly_sim.io.tables.table import Column
from assembly_sim.io.tables.titles import is_titled, mentions

OPEN_ENDS = ("inf", "+inf", "infinity", "\N{INFINITY}", "")


@dataclass
class LifeColumns:
    """The columns by role."""

    time: Column
    dated: bool
    end: Column | None = None
    date: Column | None = None
    """Beside a meter."""
    lower: Column | None = None
    failed: Column | None = None
    entry: Column | None = None
    count: Column | None = None
    survivors: Column | None = None
    station: Column | None = None
    component: Column | None = None
    duration: Column | None = None
    units: Column | None = None
    """Each row's unit of its duration, or else of its time."""


def life_columns(roles: Roles, options: LogOptions, needs_dates: bool) -> LifeColumns:
    """Raises InputError where there is no time. Other doubts become the table's questions."""
    _take_both_counts(roles)
    units = take_units(roles)
    failed = roles.pick("failed", [] if "failed" in roles.named else event_columns(roles, options))
    columns = _interval(roles, options.kind, failed) or LifeColumns(
        *time_columns(roles, needs_dates)
    )
    columns.failed, columns.units = failed, units
    columns.entry = roles.pick("entry", roles.known("entry"))
    columns.station, columns.component = _owner(roles, "station"), _owner(roles, "component")
    columns.duration = roles.pick("duration", [c for c in roles.known("duration") if c.filled])
    if not columns.dated:
        counts = [one for one in roles.known("count") if not is_numbering(one)]
        columns.count, columns.survivors = roles.pick("count", counts), roles.take("survivors", [])
    return columns


def splits(column: Column, other: Column) -> bool:
    """Whether it tells rows apart that the other does not."""
    pairs = {pair for pair in zip(column.cells, other.cells, strict=True) if all(pair)}
    folded = {(a.casefold(), b.casefold()) for a, b in pairs}
    return len(folded) > len({b for _, b in folded})


def _owner(roles: Roles, role: str) -> Column | None:
    """The first by its title that is about as full as any, unless another tells more apart."""
    if len(named := roles.named.get(role, [])) > 1:
        rows = zip(*(one.cells for one in named), strict=True)
        named[0].cells = [" ".join(filter(None, row)) for row in rows]
    filled = {one: len(one.filled) for one in roles.known(role)}
    full = [one for one in filled if filled[one] >= 0.9 * max(filled.values()) > 0]
    if role in roles.named or not full:
        return roles.take(role, [])
    varied = [one for one in full if len(set(one.cells)) > 1] or full
    rivals = varied[:1] + [one for one in varied[1:] if splits(one, varied[0])]
    if len(rivals) > 1:
        question = roles.question_between(role, rivals)
        both = roles.joint_choice(role, rivals[:2], "both together")
        roles.table.questions.append(question._replace(choices=[*question.choices, both]))
        roles.named[role] = rivals
    for other in full:
        other.role = ""
    return roles.use(varied[0], role)


def _take_both_counts(roles: Roles) -> None:
    """A life table counts the failures and the suspensions at each age."""
    failures, survivors = (
        [c for c in roles.free if mentions(c.title, hints) and all(map(str.isdecimal, c.filled))]
        for hints in (("fail", "dead", "death"), ("suspen", "censor", "surviv"))
    )
    if len(failures) == len(survivors) == 1 and any(map(holds_counts, failures + survivors)):
        for role, (column,) in (("count", failures), ("survivors", survivors)):
            roles.named.setdefault(role, [roles.use(column, role)])
    if roles.named.get("survivors"):
        roles.named.setdefault("failed", [])


def _interval(roles: Roles, kind: Kind | None, failed: Column | None) -> LifeColumns | None:
    """Two columns of numbers, between which each failure came."""
    if "lower" not in roles.named:
        lows, highs = (
            [one for one in roles.known(end) if holds_numbers(one) and not looks_like_clock(one)]
            for end in ("lower", "upper")
        )
        if not (lows and highs) or "time" in roles.named or kind == "log":
            return None
        is_open = any(cell.casefold() in OPEN_ENDS for cell in highs[0].cells)
        plain = not (is_titled(lows[0].title, "start") or failed)
        if not (kind == "intervals" or plain or (is_open and not failed)):
            upper = roles.choice("time", highs[0]).keys
            roles.table.ask(
                f"what are {lows[0].shown} and {highs[0].shown}?",
                Answer({"kind": "intervals"}, "each failure came at some age between them"),
                roles.choice("entry", lows[0], "each life was watched between them", **upper),
                Answer({"kind": "log"}, "a job's start and end"),
            )
        roles.named["lower"] = [roles.use(lows[0], "lower")]
    if (lower := roles.take("lower", [])) is None:
        return None
    upper_end = roles.pick("time", roles.known("upper")) or time_columns(roles, False)[0]
    return LifeColumns(upper_end, False, lower=lower)
