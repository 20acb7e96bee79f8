"""This module lists every known column title, as docs/history.md does, and compares them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

from assembly_sim.model.units import unit_of

_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_FACTOR = r"[(\[]\s*([x*\N{MULTIPLICATION SIGN}/]\s*10|10*\s+[hsd]\b|10\^)"
_FACTOR += "|thousand|hundred|million|tausend"
_STATIONS = "station, workstation, machine, equipment, asset, system, unit, maschine"
TITLES = {
    "task": "task, tasks, task name, name, operation, operation name, activity, work element, "
    "element, step, job, aufgabe, vorgang, arbeitsgang",
    "task id": "id, task id, task no, task nr, task number, task #, operation id, operation no, "
    "op, op no, activity id, no, nr, number, #",
    "description": "description, task description",
    "task time": "time, times, task time, duration, task duration, processing time, process time, "
    "operation time, standard time, std time, cycle time, mean time, average time, avg time, mean, "
    "average, work content, seconds, sec, minutes, min, hours, zeit, dauer",
    "after": "after, predecessors, predecessor, immediate predecessors, immediate predecessor, "
    "pred, preds, precedence, preceded by, preceding tasks, depends on, dependencies, "
    "prerequisites, follows, must follow, vorgänger",
    "successors": "successors, successor, immediate successors, immediate successor, succ, "
    "followers, follower, immediate followers, immediate follower, followed by, next, next task, "
    "next tasks, precedes, nachfolger",
    "home": "station, home, home station, workstation, work station",
    "eligible": "eligible, eligible stations, eligibility, allowed stations",
    "first station": "first station, earliest station, eligible first, eligible from",
    "last station": "last station, latest station, eligible last, eligible to",
    "link from": "from, source, from task, predecessor, pred, i, von",
    "link to": "to, target, to task, successor, succ, j, nach",
    "meter": "running hours, run hours, operating hours, meter, hour meter, meter reading, "
    "counter, cumulative, cumulative time, odometer, betriebsstunden",
    "life": "lifetime, life time, life, time to failure, ttf, tbf, time between failures",
    "any time": "time, age, hours, minutes, days, years, cycles, miles, km",
    "start": "malfunction start, malfunct start, start of malfunction, ausvn, störungsbeginn, "
    "breakdown start, failure start, downtime start, failure date, date of failure, "
    "faildate, actual start, actual start date, actstart, date, date time, datetime, "
    "timestamp, start, start date, start time, when, datum, "
    "beginn, date début, date de début",
    "planned start": "basic start date, bas start date, gstrp, scheduled start, schedstart, "
    "target start",
    "reported": "reported date, reportdate, notification date, notif date, created on, created, "
    "date created, date raised, raised, date opened, opened",
    "end": "malfunction end, malfunct end, end of malfunction, ausbs, störungsende, breakdown end, "
    "failure end, downtime end, actual finish, "
    "actual end, actual finish date, actfinish, end, end date, end time, finish, finish date, "
    "finish time, stop, stop time, completed, completion date, date completed, closed, "
    "date closed, ende, "
    "date fin, date de fin",
    "planned end": "basic finish date, basic fin date, gltrp, scheduled finish, schedfinish, "
    "target finish",
    "due": "due, due date, required end, target date",
    "time of day": "time, time of day, start time, uhrzeit",
    "lower": "lower, left, lower bound, xl, last inspection, start, from",
    "upper": "upper, right, upper bound, xr, stop, end, to",
    "event": "event, failed, failure, event type, type, job type, maintenance type, work type, "
    "worktype, order type, auart, notification type, notifictn type, breakdown, kind, job, action, "
    "status, observed, ausfall, "
    "auftragsart, type d intervention",
    "not failed": "censored, censoring, is censored, right censored, suspended, suspension, "
    "preventive, preventative, is preventive, planned, pm",
    "activity": "maint activ type, maintenance activity type, activity type, ilart, activity, "
    "subtype, sub type, work category, job category, leistungsart",
    "reason": "reason, stop reason, downtime reason, reason code, state, grund, stillstandsgrund",
    "failure mode": "failure mode, failure code, failurecode, failure type, failure cause, fault, "
    "fault code, fault type, problem, problem code, cause, cause code, root cause, damage, "
    "schadensbild, ursache",
    "job text": "description, short text, job description, work description, task, summary, text, "
    "work done, comment, comments, remark, remarks, notes, kurztext, beschreibung, "
    "libellé",
    "machine text": "description of technical object, equipment description, asset description, "
    "machine description, objektbezeichnung",
    "order": "order, work order, wonum, wo, aufnr, auftrag, notification, ticket, ot, n ot",
    "trade": "main work center, main work ctr, work center, work centre, trade, craft, gewerk",
    "entry": "entry, entry age, entry time, age at entry",
    "station": _STATIONS
    + ", assetnum, equnr, functional location, functional loc, tplnr, location, "
    "assets, anlage, équipement",
    "component": "component, components, subsystem, object part, failed part, bauteil, komponente",
    "duration": "duration, downtime, down time, repair time, job time, ttr, breakdown duration, "
    "breakdown dur, dauer, ausfalldauer",
    "count": "count, counts, qty, quantity, frequency, freq, number of units, n, anzahl",
    "unit": _STATIONS + ", component, specimen, item, serial, id",
    "reading": "value, reading, measurement, condition, wear",
}
"""The known titles of each role, in order of preference and with commas between them."""
_SUFFIXES = ("", " name", " id", " no", " number")
"""The endings that a title of a station, a component, a unit or an order may have."""


@cache
def known_titles(role: str) -> tuple[str, ...]:
    """Return the `title_key` of each title that is known for a role, in order of preference."""
    suffixes = _SUFFIXES if role in ("station", "component", "unit", "order") else ("",)
    titles = TITLES[role].split(", ")
    keys = [title_key(title + suffix) for suffix in suffixes for title in titles]
    return (*keys, *(key.replace(" ", "") for key in keys))  # as camel case reads in capitals


def is_titled(title: str, *roles: str) -> bool:
    """Tell whether the title is a known one for any of these roles."""
    return any(title_key(title) in known_titles(role) for role in roles)


def mentions(title: str, hints: Iterable[str]) -> bool:
    """Tell whether a word of the title begins with one of the hints."""
    return any(word.startswith(tuple(hints)) for word in title_words(title))


def words(text: str) -> str:
    """Return the text in lower case and without punctuation, for comparison with a known word."""
    plain = unicodedata.normalize("NFKC", text[:200]).casefold()
    return " ".join(re.findall(r"[^\W_]+|#", plain))


@lru_cache(10_000)
def title_key(title: str) -> str:
    """Return the form in which titles are compared: plain words, without a unit.

    `Task_Time (s)`, `TaskTime` and `task time in seconds` all become `task time`.
    """
    parts = title_words(title)
    if len(parts) > 1 and _last_unit(parts):
        parts = parts[: -2 if parts[-2] == "in" else -1]
    return " ".join(parts)


def title_unit(title: str) -> str | None:
    """Return the unit of time that a title states in brackets or as its last word, or None."""
    bracketed = _BRACKETS.findall(unicodedata.normalize("NFKC", title[:200]))
    return next(filter(None, map(unit_of, bracketed)), None) or _last_unit(title_words(title))


def has_a_factor(title: str) -> bool:
    """Tell whether a number, or words such as `thousands of`, stand beside the title's unit."""
    text = unicodedata.normalize("NFKC", title[:200]).casefold()
    counted_words = re.findall(r"(?:\d\s*|s of )([a-z]+)(?=\s*[)\]]|$)", text)
    counts_a_unit = any(len(word) > 1 and unit_of(word) for word in counted_words)
    return counts_a_unit or bool(re.search(_FACTOR, text))


def title_words(title: str) -> list[str]:
    """Return a title's words in lower case, with camel case split and without bracketed text."""
    bare = _BRACKETS.sub(" ", unicodedata.normalize("NFKC", title[:200]))
    return words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare)).split()


def _last_unit(parts: list[str]) -> str | None:
    """Return the unit that the last word names, or None. `Std` is hours only after German."""
    german = "".join(parts[-2:-1]).endswith(("zeit", "dauer", "in"))
    return unit_of(parts[-1]) if parts and (parts[-1] != "std" or german) else None
