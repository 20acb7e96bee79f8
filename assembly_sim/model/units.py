"""Units of time as people write them in a header, a cell or a line file."""

import re

SECONDS = {
    "ms": 0.001,
    "s": 1.0,
    "min": 60.0,
    "h": 3600.0,
    "d": 86400.0,
    "week": 604_800.0,
    "year": 31_557_600.0,
}
_SPELLINGS = {
    "ms": "ms msec millisecond milliseconds",
    "s": "s sec secs second seconds sek sekunden",
    "min": "min mins minute minutes minuten",
    "h": "h hr hrs hour hours std stunden",
    "d": "d day days tage",
    "week": "wk wks week weeks woche wochen",
    "year": "yr yrs year years",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
MONTH = SECONDS["year"] / 12
"""The seconds in a mean month. A time may be stated in months, but no line or table is in them."""
_TERM_SECONDS = {word: SECONDS[unit] for word, unit in _UNITS.items()}
_TERM_SECONDS |= dict.fromkeys(("mo", "mos", "mth", "mths", "month", "months"), MONTH)
_TERM_SECONDS |= dict.fromkeys(("monat", "monate"), MONTH)
_TERM = r"(\d+(?:\.\d*)?(?:e[-+]?\d+)?|\.\d+) ?([^\W\d]+)\.? ?"
KNOWN_UNITS = ", ".join(SECONDS)


def unit_of(text: str) -> str | None:
    """Return the key in `SECONDS` for a spelling such as `Hours` or `[min]`, or None."""
    return _UNITS.get(text.strip(" ()[].").casefold())


def conversion(source: str | None, target: str | None) -> float:
    """Return the factor from the unit `source` to the unit `target`, or 1 if either is unknown."""
    old, new = unit_of(source or ""), unit_of(target or "")
    return SECONDS[old] / SECONDS[new] if old and new else 1.0


def stated_time(text: str, time_unit: str) -> float | None:
    """Return a time such as `58 s` or `1 h 30 min` in `time_unit`, or None if it has no unit.

    Raise ValueError if either unit is unknown.
    """
    text = " ".join(text.casefold().split())
    if len(text) > 60 or not re.fullmatch(f"(?:{_TERM})+", text) or re.fullmatch(r"[\d.e]+", text):
        return None
    terms = re.findall(_TERM, text)
    if unknown := [word for _, word in terms if word not in _TERM_SECONDS]:
        raise ValueError(f"unknown unit {unknown[0]!r}. Choose from: {KNOWN_UNITS}, month")
    if not (line_unit := unit_of(time_unit)):
        raise ValueError(
            f"{text!r} has a unit, but the line's own, {time_unit!r:.40}, is unknown. Give a bare "
            f"number, or make time_unit one of: {KNOWN_UNITS}"
        )
    return sum(float(size) * _TERM_SECONDS[word] for size, word in terms) / SECONDS[line_unit]
