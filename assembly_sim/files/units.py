"""Units of time as people write them in a header or a cell."""

SECONDS = {"ms": 0.001, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0, "year": 31_557_600.0}
_SPELLINGS = {
    "ms": "ms msec millisecond milliseconds",
    "s": "s sec secs second seconds sek sekunden",
    "min": "min mins minute minutes minuten",
    "h": "h hr hrs hour hours std stunden",
    "d": "d day days tage",
    "year": "yr yrs year years",
}
_UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}


def unit_of(text: str) -> str | None:
    """The key in SECONDS for a spelling such as `Hours` or `[min]`, if it is one."""
    return _UNITS.get(text.strip(" ()[].").casefold())


def conversion(source: str | None, target: str | None) -> float:
    """What turns a time in `source` into one in `target`; 1 if either is not a known unit."""
    old, new = unit_of(source or ""), unit_of(target or "")
    return SECONDS[old] / SECONDS[new] if old and new else 1.0
