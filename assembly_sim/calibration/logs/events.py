"""Which words of a plant's records mean a failure."""

import re
from enum import Enum

from assembly_sim.calibration.logs.options import MEANINGS, LogOptions
from assembly_sim.io.tables.cells import holds_numbers
from assembly_sim.io.tables.questions import Answer, Question
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import MOST_LISTED, Column
from assembly_sim.io.tables.titles import is_titled, mentions, words


class Event(Enum):
    """What a row records."""

    FAILURE = "failure"
    SERVICE = "preventive job"
    RUNNING = "still running"
    STOP = "short stop"
    OTHER = "other work"

    __hash__ = object.__hash__  # Enum's own is written in Python, and runs for every row


SPELLINGS = {
    Event.FAILURE: "1, true, yes, y, x, f, failure, failed, fail, fault, breakdown, corrective, "
    "cm, emergency, em, repair, unplanned, ausfall, störung",
    Event.SERVICE: "preventive, preventative, pm, service, serviced, planned, scheduled, overhaul, "
    "wartung",
    Event.RUNNING: "0, false, no, n, c, s, censored, right censored, suspended, suspension, "
    "running, end",
    Event.STOP: "short stop, minor stop, micro stop, microstop, jam",
    Event.OTHER: "inspection, insp, calibration, cal, changeover, cleaning, inspektion",
}
_MEANINGS = {word: event for event, text in SPELLINGS.items() for word in text.split(", ")}
_SIGNED = {"-1": Event.FAILURE, "1": Event.SERVICE, "0": Event.RUNNING}
_ANSWERS = dict(zip(MEANINGS, Event, strict=True))
_CENSORED = ("censor", "suspen")
_YES, _NO = ("1", "true", "yes", "y", "x"), ("0", "false", "no", "n")


EMPTY = "empty"
"""How an empty cell is named in a key."""
MOST_CODES = 50


def event_columns(roles: Roles, options: LogOptions) -> list[Column]:
    """The column that tells failures from the rest, and any rival that tells them otherwise.

    Its codes show it better than its title does: a `type` may be the type of machine. One unknown
    word does not rule a column out.
    """
    known = roles.known("event", "not failed")
    few = [c for c in roles.free if c not in known and len(set(c.cells)) <= MOST_CODES]
    titled = known + [c for c in few if mentions(c.title, _CENSORED) and not _are_figures(c)]
    titled = [c for c in titled if not (mentions(c.title, ["fail"]) and _are_figures(c))]
    few = [c for c in few if c not in titled]
    named = set(map(code_of, options.failure))
    others = [
        c
        for c in few
        if not (is_flag(c) or holds_numbers(c)) or named & {*_codes(c).values()} - {"0", "1"}
    ]
    for candidates in (titled, others):
        readings = {one: failed for one in candidates if (failed := failures_in(one, options))}
        if readings:
            first, *rest = readings
            return [first, *(one for one in rest if readings[one] != readings[first])]
    worded = [one for one in titled + others if _shows(Event.FAILURE, one, options)]
    worded += [one for one in others if not options.failure and _shows(Event.RUNNING, one, options)]
    return (worded or [one for one in titled if one.filled])[:1]


def read_events(roles: Roles, column: Column, options: LogOptions) -> list[Event | None]:
    """Each row's event, or None for an empty cell. Each unknown word becomes a question."""
    table, codes, meanings = roles.table, _codes(column), _meanings(column, options)
    distinct = list(dict.fromkeys(codes.values()))
    unknown = [
        code for code in distinct if code not in meanings and (code != EMPTY or len(distinct) == 2)
    ]
    if unknown == [EMPTY] and 3 * sum(codes[one] == EMPTY for one in column.cells) <= len(
        table.rows
    ):
        unknown = []  # a few rows are not filled in
    unused = [Answer({"columns.failed": "none"}, "the column does not tell")]
    if not _shows(Event.FAILURE, column, options) and mentions(column.title, ["fail"]):
        unused.append(roles.choice("component", column, "it names what failed", **unused[0].keys))
    if unknown and len(distinct) == 2 and (unknown == distinct or holds_numbers(column)):
        choices = [Answer({"failure": code}, f"only {code}") for code in distinct]
        table.ask(f"which code of {column.shown} is a failure?", *choices, *unused)
    else:
        for code in unknown[:MOST_LISTED]:
            index = next(i for i, cell in enumerate(column.cells) if codes[cell] == code)
            found = repr(column.cells[index][:60]) if column.cells[index] else "an empty cell"
            text = f"{table.place(index)}: what does {found} mean in {column.shown}?"
            choices = [
                Answer({"codes": f"{code}:{key}"}, one.value) for key, one in _ANSWERS.items()
            ]
            if code == unknown[0] and not _shows(Event.FAILURE, column, options):
                choices += [Answer({"failure": code}, "the only kind of failure"), *unused]
            table.questions.append(Question(text, choices))
    meanings |= dict.fromkeys(unknown, Event.FAILURE)  # meanwhile
    events = {cell: meanings.get(code) for cell, code in codes.items()}
    return [events[cell] for cell in column.cells]


def overhauls_in(column: Column, options: LogOptions) -> list[bool]:
    codes, wanted = _codes(column), {"overhaul", *map(code_of, options.overhaul)}
    return [codes[cell] in wanted for cell in column.cells]


def failures_in(column: Column, options: LogOptions) -> list[bool] | None:
    """Which rows are failures, if the column's codes are all understood and it holds any."""
    codes, meanings = _codes(column), _meanings(column, options)
    failing = {cell for cell, code in codes.items() if meanings.get(code) is Event.FAILURE}
    understood = failing and set(codes.values()) <= {EMPTY, *meanings}
    return [cell in failing for cell in column.cells] if understood else None


def _shows(event: Event, column: Column, options: LogOptions) -> bool:
    """Under a word that can hardly be anything else."""
    meanings, codes = _meanings(column, options), _codes(column).values()
    return any(meanings.get(one) is event and one[1:] and one not in _YES + _NO for one in codes)


def _are_figures(column: Column) -> bool:
    return holds_numbers(column) and len(set(column.cells) - {"", "-1"}) > 2


def is_flag(column: Column) -> bool:
    cells = set(column.cells)
    codes = set(map(code_of, cells)) if len(cells) < 20 else set()
    return len(codes) > 1 and codes <= {EMPTY, *_YES, *_NO}


def _meanings(column: Column, options: LogOptions) -> dict[str, Event]:
    codes = set(_codes(column).values())
    blank_is_no = (EMPTY,) * (codes <= {EMPTY, "x"})  # as a tick box is exported
    if options.failure:
        rest = Event.OTHER if options.preventive else Event.SERVICE
        meanings = dict.fromkeys([*codes - {EMPTY}, *blank_is_no], rest)
        meanings |= {c: e for c, e in _MEANINGS.items() if e in (Event.STOP, Event.OTHER)}
        meanings |= dict.fromkeys(("running", "end"), Event.RUNNING)
    elif "-1" in codes:
        meanings = dict(_SIGNED)
    elif is_titled(column.title, "not failed") or mentions(column.title, _CENSORED):
        yes = Event.RUNNING if mentions(column.title, _CENSORED) else Event.SERVICE
        meanings = _MEANINGS | dict.fromkeys(_YES, yes)
        meanings |= dict.fromkeys(_NO + blank_is_no, Event.FAILURE)
    else:
        meanings = _MEANINGS | dict.fromkeys(blank_is_no, Event.SERVICE)
    meanings |= {code_of(code): Event.SERVICE for code in options.preventive + options.overhaul}
    meanings |= {code_of(code): Event.FAILURE for code in options.failure}
    answers = (entry.rpartition(":") for entry in options.codes)
    return meanings | {code_of(code): _ANSWERS[key.strip()] for code, _, key in answers}


def _codes(column: Column) -> dict[str, str]:
    return {cell: code_of(cell) for cell in dict.fromkeys(column.cells)}


def code_of(cell: str) -> str:
    """As it is compared, and as it can be typed in any shell."""
    try:
        return f"{float(cell.replace(',', '.')):.15g}"
    except ValueError:
        mark = cell if re.fullmatch(r"[+*>?]+", cell) else EMPTY
        return words(cell).removesuffix(" maintenance") or mark
