"""The dates of a calendar as people type them, and the public holidays of a place."""

import re
from datetime import date, timedelta

from assembly_sim.model import limits

ISO_DATE = r"(?<!\d)\d{4}-\d\d?-\d\d?(?!\d)"
DATE_RANGE = rf"({ISO_DATE})(?: ?(?:to|until|through|\.\.+|[-/\u2010-\u2015\u2212]) ?({ISO_DATE}))?"
"""A date, or a first and a last date."""
FIRST_YEAR = 1901
LAST_YEAR = 2199
SOME_MONDAY = date(2001, 1, 1)
"""The date that stands for the start of a calendar that gives none."""
REGIONAL_HOLIDAYS = ("AU", "CA", "CH", "ES", "GB", "UK")
"""The countries whose nationwide holidays lack days that nearly every region keeps."""


def read_day(value: object) -> date:
    """Parse a date such as `2027-01-04`, with or without 00:00 after it, or raise ValueError."""
    match = re.fullmatch(f"({ISO_DATE})(?:[ T]00:00(?::00)?)?", str(value).strip())
    try:
        day = date(*map(int, match[1].split("-"))) if match else None
    except ValueError:
        day = None
    if day is None or not FIRST_YEAR <= day.year <= LAST_YEAR:
        raise ValueError(f"must be a date, as in 2027-01-04 (found {str(value)!r:.40})")
    return day


def read_days(value: object) -> tuple[date, date]:
    """Return the first and last day of `2027-08-02 to 2027-08-15`, or of a single date.

    Raise ValueError if the text is unreadable, or the range is backwards or too long.
    """
    text = " ".join(str(value)[:200].casefold().split())
    if not (match := re.fullmatch(DATE_RANGE, text)):
        raise ValueError(
            f"cannot read {str(value)!r:.60}. Write 2027-12-24, or 2027-08-02 to 2027-08-15"
        )
    first, last = read_day(match[1]), read_day(match[2] or match[1])
    if last < first:
        raise ValueError(f"{first} to {last} ends before it begins. Correct it")
    if (last - first).days >= limits.CLOSED_DAYS:
        raise ValueError(f"{first} to {last} is over {limits.CLOSED_DAYS} days. Check the years")
    return first, last


def days_in(first: date, last: date) -> list[date]:
    """Return every date from `first` to `last`, both included."""
    return [first + timedelta(later) for later in range((last - first).days + 1)]


def monday_of(day: date) -> date:
    """Return the Monday on or before a date."""
    return day - timedelta(day.weekday())


def known_place(text: str) -> str:
    """Return the standard form, such as `DE` or `DE-BW`, of a country's or region's code.

    Raise ValueError if the `holidays` package does not know the place.
    """
    import holidays  # slow to import, and seldom needed

    country, _, region = re.sub(r"[ _/]+", "-", text.strip()).partition("-")
    country = country.upper()
    regions = holidays.list_supported_countries().get(country)
    if regions is None:
        raise ValueError(f"unknown country {text!r:.40}. Write its ISO code, as in DE or DE-BW")
    matching = [code for code in regions if code.casefold() == region.casefold()]
    if region and not matching:
        remedy = f"Choose from: {', '.join(regions)}" if regions else f"Write {country}"
        raise ValueError(f"unknown region {region!r:.40} of {country}. {remedy}")
    return "-".join([country, *matching])


def public_holidays(place: str, first: date, last: date) -> set[date]:
    """Return a place's public holidays in every year that `first` to `last` touches."""
    import holidays

    country, _, region = place.partition("-")
    years = range(first.year, last.year + 1)
    # Some days off, such as Sweden's Midsummer Eve, are holidays in all but law.
    offered = holidays.country_holidays(country).supported_categories
    categories = [name for name in (holidays.PUBLIC, holidays.DE_FACTO) if name in offered]
    return set(holidays.country_holidays(country, region or None, years, categories=categories))


def regions_to_choose_from(place: str) -> list[str]:
    """Return the regions of a country whose main holidays are regional, if `place` names none."""
    import holidays

    if place not in REGIONAL_HOLIDAYS:
        return []
    return [f"{place}-{region}" for region in holidays.list_supported_countries()[place]]
