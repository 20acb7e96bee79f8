"""Days and hours as people type them, such as `Mon-Fri 06:00-22:00`."""

import re
from typing import NamedTuple

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
DAY = 24 * 60
"""The minutes in a day."""
WEEK = 7 * DAY
"""The minutes in a week."""
EXAMPLE = "Write days and hours as in Mon-Fri 06:00-14:00"
_GROUPS = {"daily": "mon-sun", "every day": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}
_TIME = r"(\d{1,2})(?:[:.]?(\d\d))? ?([ap]m)?"


class Hours(NamedTuple):
    """Hours are the same stretch of time on each of some weekdays."""

    days: tuple[int, ...]
    """The weekdays on which the stretch begins, with Monday as 0."""
    begins: int
    """The start of the stretch, in minutes after midnight."""
    minutes: int

    def __str__(self) -> str:
        """Return the hours as in `Mon-Fri 06:00-14:00`, without the days if they are all seven."""
        days = ", ".join(
            "-".join(DAYS[day][:3].title() for day in sorted({run[0], run[-1]}))
            for run in _consecutive_runs(self.days)
        )
        ends = (self.begins + self.minutes - 1) % DAY + 1
        hours = "-".join(f"{time // 60:02}:{time % 60:02}" for time in (self.begins, ends))
        return hours if len(self.days) == len(DAYS) else f"{days} {hours}"

    def stretches(self) -> list[tuple[int, int]]:
        """Return each day's start and end in minutes from Monday 00:00.

        The last may end in the next week.
        """
        starts = (day * DAY + self.begins for day in self.days)
        return [(start, start + self.minutes) for start in starts]


def read_hours(text: str) -> Hours:
    """Parse text such as `Mon-Fri 06:00-14:00`, or raise ValueError.

    Text without days means every day, and text without hours means the whole day.
    """
    plain = " ".join(text[:200].casefold().split())
    plain = re.sub(r" ?(?:[-\u2010-\u2015\u2212]|\bto\b) ?", "-", plain)
    days, hours = re.split(r"(?=\d)|$", plain, maxsplit=1)
    match = re.fullmatch(f"{_TIME}-{_TIME}", hours or "0-24")
    if not plain or not match:
        raise ValueError(f"cannot read {text!r:.60}. {EXAMPLE}, with one stretch of hours an entry")
    begins = _minute_of_day(*match.groups()[:3]) % DAY
    ends = _minute_of_day(*match.groups()[3:])
    minutes = (ends - begins - 1) % DAY + 1  # ending at the time it begins, it lasts a whole day
    return Hours(_read_weekdays(days), begins, minutes)


def has_hours(text: str) -> bool:
    """Return whether the text has a digit, and so gives hours and not only days."""
    return any(map(str.isdigit, text))


def _minute_of_day(hour: str, minute: str | None, half: str | None) -> int:
    """Return a clock time in minutes after midnight. `half` is `am`, `pm` or None."""
    hours, minutes = int(hour), int(minute or 0)
    if minutes > 59 or hours * 60 + minutes > DAY or (half and not 1 <= hours <= 12):
        raise ValueError(f"{hour}:{minutes:02}{half or ''} is no time of day. Use 00:00 to 24:00")
    if half:
        hours = hours % 12 + (12 if half == "pm" else 0)
    return 60 * hours + minutes


def _read_weekdays(text: str) -> tuple[int, ...]:
    """Return the sorted weekdays in text such as `mon-wed, sat`, or all seven if it names none."""
    for word, days in _GROUPS.items():
        text = text.replace(word, days)
    named: set[int] = set()
    for entry in filter(None, re.split(r"[ ,;:/&+]|\band\b", text)):
        first, _, last = entry.partition("-")
        start, end = _read_weekday(first), _read_weekday(last or first)
        named |= {(start + later) % len(DAYS) for later in range((end - start) % len(DAYS) + 1)}
    return tuple(sorted(named or range(len(DAYS))))


def _read_weekday(word: str) -> int:
    """Return the number of a weekday, from Monday as 0, given two or more letters of its name."""
    short = word.rstrip(".")
    for number, name in enumerate(DAYS):
        if len(short) > 1 and f"{name}s".startswith(short):
            return number
    raise ValueError(f"unknown day {word!r:.30}. {EXAMPLE}")


def _consecutive_runs(days: tuple[int, ...]) -> list[list[int]]:
    """Split sorted weekdays into runs of consecutive days."""
    runs: list[list[int]] = []
    for day in days:
        if runs and runs[-1][-1] == day - 1:
            runs[-1].append(day)
        else:
            runs.append([day])
    return runs
