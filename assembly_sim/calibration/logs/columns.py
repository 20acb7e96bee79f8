"""Find which column of an export holds what: as the user names it, by its title, or by its cells.

Where two columns fit one role the table gets a question, and the first stands in meanwhile.
"""

import re
from dataclasses import dataclass, field

from assembly_sim.calibration.logs import vocabulary
from assembly_sim.calibration.logs.history import Meaning
from assembly_sim.calibration.logs.members import Names
from assembly_sim.calibration.logs.options import LogOptions, Purpose
from assembly_sim.calibration.logs.time_columns import TimeColumns, find_time_columns
from assembly_sim.calibration.logs.vocabulary import CENSORED, EMPTY, code_of, codes_in, is_flag
from assembly_sim.io.tables.cells import holds_counts, holds_numbers, without_currency
from assembly_sim.io.tables.dates import looks_like_dates
from assembly_sim.io.tables.questions import Answer
from assembly_sim.io.tables.roles import Roles, is_numbering
from assembly_sim.io.tables.table import Column
from assembly_sim.io.tables.titles import is_titled, mentions, words

MOST_CODES = 50
"""A column with more distinct cells than this holds no codes."""
SAMPLE = 2_000
"""The rows by which a column is judged, where judging all would be slow."""
_COST = "cost|kosten|coût"
_NOT_SPENT = ("cent", "ctr", "code", "element", "kostenst", "plan", "est", "budget", "down", "lost")


@dataclass
class Columns:
    """Columns holds the columns of an export by their roles."""

    times: TimeColumns
    statuses: list[Column]
    costs: list[Column]
    failed: Column | None
    station: Column | None
    component: Column | None
    count: Column | None = None
    survivors: Column | None = None
    labels: list[Column] = field(default_factory=list)
    """The columns that say what kind of work a row is, by which the rows are grouped."""
    TEXTS = ("order", "trade", "description", "text")
    """The roles whose cells are copied into the fields of those names."""

    @property
    def has_failure_modes(self) -> bool:
        title = self.component.title if self.component else ""
        return is_titled(title, "failure mode", "reason", "event")


def find_columns(roles: Roles, options: LogOptions, purpose: Purpose) -> Columns:
    """Give the columns their roles. Raise InputError if there is no column of times."""
    statuses = _status_columns(roles, options)
    costs = _cost_columns(roles, asks=not purpose.list_from)
    _take_life_table(roles)
    failed = roles.pick("failed", [] if "failed" in roles.named else _event_columns(roles, options))
    has_open = any(
        vocabulary.status_of(s, options) == "open" for c in statuses for s in set(c.cells)
    )
    times = find_time_columns(roles, options.kind, bool(failed), bool(purpose.list_from), has_open)
    if purpose.line:
        _take_the_lines_machines(roles, Names(purpose.line))
    station, component = _owner_column(roles, "station"), _owner_column(roles, "component")
    columns = Columns(times, statuses, costs, failed, station, component)
    columns.labels = [failed] if failed else []
    if not times.dated:
        counts = [column for column in roles.known("count") if not is_numbering(column)]
        columns.count = roles.pick("count", counts)
        columns.survivors = roles.take("survivors", [])
    if times.dated or times.is_meter or options.kind == "log":
        _take_words_of_a_log(roles, columns)
    return columns


def splits(column: Column, other: Column) -> bool:
    """Tell whether the column tells rows apart that the other does not."""
    pairs = set(zip(column.cells, other.cells, strict=True))
    folded = {(cell.casefold(), beside.casefold()) for cell, beside in pairs if cell and beside}
    return len(folded) > len({beside for _, beside in folded})


def _has_codes(column: Column) -> bool:
    return len(set(column.cells[:SAMPLE])) <= MOST_CODES >= len(set(column.cells))


def _take_words_of_a_log(roles: Roles, columns: Columns) -> None:
    """Find the columns that describe the work, and any status whose words are all unknown."""
    if "status" not in roles.named:
        titled = [column for column in roles.free if mentions(column.title, ["status"])]
        unknown = [column for column in titled if column.filled and not looks_like_dates(column)]
        columns.statuses += [roles.use(column, "status") for column in unknown]
    kinds = [column for column in roles.known("activity", "reason") if _has_codes(column)]
    if columns.component and is_titled(columns.component.title, "reason") and not columns.failed:
        columns.labels.append(columns.component)
    if roles.named.get("failed") == []:  # the user has said that all rows are of one kind
        kinds = []
    columns.labels += roles.take_all("activity", [column for column in kinds if column.filled])

    def names_routines(column: Column) -> bool:
        topics = map(vocabulary.topic_of, set(column.cells[: SAMPLE // 4]))
        has_routines = Meaning.ROUTINE in map(vocabulary.BY_TOPIC.get, topics)
        is_other = is_titled(column.title, "failure mode") or not columns.station
        return has_routines and not is_other and splits(column, columns.station or column)

    for role, title in {"order": "order", "description": "machine text", "trade": "trade"}.items():
        may_be_machine = role == "trade" and not columns.station
        roles.named[role] = roles.take_all(role, [] if may_be_machine else roles.known(title)[:1])
    texts = roles.known("job text", "activity", "reason")[:1]
    texts += [column for column in roles.free if column not in texts and names_routines(column)]
    roles.named["text"] = roles.take_all("text", texts)


def _status_columns(roles: Roles, options: LogOptions) -> list[Column]:
    """Return the columns that were named, or that plainly hold the statuses of orders."""

    def holds_statuses(column: Column) -> bool:
        if len(set(column.cells[:SAMPLE])) > 4 * MOST_CODES:
            return False
        cells = [
            cell for cell in set(column.cells) if words(cell) not in ("", "planned", "scheduled")
        ]
        known = [vocabulary.status_of(cell, options) for cell in cells[: 4 * MOST_CODES]]
        is_mostly_known = "done" in known and 2 * known.count(None) <= len(known)
        fits = any(known) if mentions(column.title, ["status"]) else is_mostly_known
        return fits and not _failures_in(column, options)

    return roles.take_all("status", list(filter(holds_statuses, roles.free)))


def _cost_columns(roles: Roles, asks: bool) -> list[Column]:
    """Return the columns to add up. Where several could each be the whole cost, return none."""
    titled = [column for column in roles.free if re.search(_COST, words(column.title))]
    spent = [column for column in titled if not mentions(column.title, _NOT_SPENT)]
    titled = [column for column in spent if holds_numbers(without_currency(column))]
    totals = [column for column in titled if re.search("total|gesamt", words(column.title))]
    rivals = totals or titled
    if len(rivals) > 1 and asks and "cost" not in roles.named:
        none = Answer({"columns.cost": "none"}, "none of them")
        roles.ask_between("cost", rivals, roles.joint_choice("cost", rivals, "their sum"), none)
    return roles.take_all("cost", rivals if len(rivals) == 1 else [])


def _take_life_table(roles: Roles) -> None:
    """Find the two counts of a life table: the failures and the suspensions at each age."""

    def counts_of(*hints: str) -> list[Column]:
        titled = [column for column in roles.free if mentions(column.title, hints)]
        return [column for column in titled if all(map(str.isdecimal, column.filled))]

    failures, survivors = counts_of("fail", "dead", "death"), counts_of(*CENSORED, "surviv")
    if len(failures) == len(survivors) == 1 and any(map(holds_counts, failures + survivors)):
        roles.named["count"] = roles.take_all("count", failures)
        roles.named["survivors"] = roles.take_all("survivors", survivors)
    if roles.named.get("survivors"):
        roles.named.setdefault("failed", [])


def _event_columns(roles: Roles, options: LogOptions) -> list[Column]:
    """Return the column that tells failures from the rest, and any that tells them otherwise.

    Its codes show it better than its title does, since a `type` may be the type of machine.
    """
    coded = [column for column in roles.free if _has_codes(column)]
    titled = roles.known("event", "not failed")
    titled += [c for c in coded if c not in titled and mentions(c.title, CENSORED)]
    titled = [column for column in titled if not _counts_events(column)]
    named = set(map(code_of, options.failure)) - {"0", "1"}
    others = [c for c in coded if named & codes_in(c) or not (is_flag(c) or holds_numbers(c))]
    others = [column for column in others if column not in titled]
    for candidates in (titled, others):
        readings = {column: _failures_in(column, options) for column in candidates}
        if understood := [column for column in candidates if readings[column]]:
            first, *rest = understood
            return [first, *(column for column in rest if readings[column] != readings[first])]
    shown = Meaning.FAILURE, Meaning.RUNNING, Meaning.SERVICE
    worded = [c for meaning in shown for c in titled + others if _shows(meaning, c, options)]
    filled = [column for column in titled if column.filled]
    if filled and worded and worded[0] in roles.known("activity", "reason"):
        return filled[:1]  # the other column divides its groups further
    return (worded or filled)[:1]


def _counts_events(column: Column) -> bool:
    has_figures = holds_numbers(column) and len(set(column.cells) - {"", "-1"}) > 2
    return has_figures and mentions(column.title, ("fail", *CENSORED))


def _failures_in(column: Column, options: LogOptions) -> list[bool] | None:
    """Return which rows are failures, if the column holds some and leaves no doubt which."""
    meanings = vocabulary.meanings_in(column, options)
    failing = {code for code, meaning in meanings.items() if meaning is Meaning.FAILURE}
    if not failing or not (options.failure or codes_in(column) <= {EMPTY, *meanings}):
        return None
    cells = {cell for cell in set(column.cells) if code_of(cell) in failing}
    return [cell in cells for cell in column.cells]


def _shows(meaning: Meaning, column: Column, options: LogOptions) -> bool:
    """Tell whether the column has this meaning under a word that can hardly be anything else."""
    codes = [
        code for code, known in vocabulary.meanings_in(column, options).items() if known is meaning
    ]
    return any(
        len(code) > 1 and code not in (*vocabulary.YES, *vocabulary.NO, EMPTY) for code in codes
    )


def _take_the_lines_machines(roles: Roles, names: Names) -> None:
    """Take as the machine the one column that names more of the line's machines than any other."""

    def machines_named(column: Column) -> int:
        called = map(names.called, set(column.cells[:SAMPLE]) - {""})
        return len({names.members[members[0]].machine for members in called if members})

    titled = roles.known("station")
    free = [column for column in roles.free if column in titled or not is_flag(column)]
    counts = {column: machines_named(column) for column in free}
    best = [column for column in free if counts[column] == max(counts.values()) > 0]
    has_short_numbers = best and holds_numbers(best[0]) and len(max(best[0].cells, key=len)) < 4
    if len(best) == 1 and (best[0] in titled or not has_short_numbers):
        roles.named["station"] = roles.take_all("station", best)


def _owner_column(roles: Roles, role: str) -> Column | None:
    """Return the first column by its title that is about as full as any.

    Ask if another tells more rows apart. Columns that were named together are joined.
    """
    if len(named := roles.named.get(role, [])) > 1:
        rows = zip(*(column.cells for column in named), strict=True)
        named[0].cells = [" ".join(filter(None, row)) for row in rows]
    filled = {column: len(column.filled) for column in roles.known(role)}
    full = [column for column in filled if filled[column] >= 0.9 * max(filled.values()) > 0]
    if role in roles.named or not full:
        return roles.take(role, [])
    first, *rest = [column for column in full if len(set(column.cells)) > 1] or full
    if finer := [column for column in rest if splits(column, first)]:
        together = roles.joint_choice(role, [first, finer[0]], "both together")
        roles.ask_between(role, [first, *finer], together)
        roles.named[role] = [first]
    for column in full:
        column.role = ""
    return roles.use(first, role)
