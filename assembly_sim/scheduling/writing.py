"""A schedule as a CSV, an iCalendar file, a page, and rows to read."""

import uuid
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from typing import Any

from icalendar import Calendar, Event, Todo

from assembly_sim.files.output import writing
from assembly_sim.files.tables.writing import write_csv
from assembly_sim.reporting.page import write_page
from assembly_sim.reporting.wording import NOTHING, number
from assembly_sim.runs.folder import RunFolder
from assembly_sim.runs.results import LEARNED
from assembly_sim.scheduling.orders import Order, Schedule, name_of
from assembly_sim.screen import printable

MOST_IN_A_DAY = 4
"""Jobs that the page's calendar names."""


def write_schedule(folder: RunFolder, schedule: Schedule) -> None:
    write_csv(folder / "schedule.csv", schedule["jobs"], header=list(Order.__annotations__))
    with writing(folder / "schedule.ics") as draft:
        draft.write_bytes(_calendar(schedule).to_ical())
    write_page(
        folder / "schedule.html",
        "schedule.html",
        f"Work orders: {schedule['line']}",
        summary=summary(schedule),
        weeks=list(_weeks(schedule)),
        dated=dated_rows(schedule),
        conditions=condition_rows(schedule),
        deferred="the next window" if schedule["windows"] else "the next window, or else by a day",
        schedule=schedule,
    )
    folder.write_results(schedule)


def summary(schedule: Schedule) -> str:
    first, last = (_read(schedule[key], "%a %d %b %Y %H:%M") for key in ("start", "end"))
    whose = "the agents" if schedule["policy"] == LEARNED else f"the rule {schedule['policy']}"
    return f"{first} to {last}, from {schedule['futures']} futures under {whose}."


def dated_rows(schedule: Schedule) -> list[dict[str, str]]:
    orders = [one for one in schedule["jobs"] if one["start"]]
    return _without_empty_columns(
        [
            {
                "Start": _read(one["start"] or "", "%a %d %b %H:%M"),
                "Job": f"{one['job']} {name_of(one)}",
            }
            | {"Asset": one["asset"], "Window": "yes" * bool(one["window"])}
            | _figures(one)
            for one in orders
        ]
    )


def condition_rows(schedule: Schedule) -> list[dict[str, str]]:
    return _without_empty_columns(
        [
            {"Job": f"{one['job']} {name_of(one)}", "Asset": one["asset"], "When": one["condition"]}
            | _figures(one)
            for one in schedule["jobs"]
            if not one["start"]
        ]
    )


def _figures(order: Order) -> dict[str, str]:
    cost = order["deferral_cost"]
    return {
        "Minutes": str(order["duration_minutes"]),
        "Spare": order["spare"],
        "Done": f"{order['done_share']:.0%}",
        "Fails first": f"{order['failure_chance']:.0%}",
        "If put off": NOTHING if cost is None else number(cost, 2, signed=True),
    }


def _without_empty_columns(rows: list[dict[str, str]]) -> list[dict[str, str]]:
    filled = {key for row in rows for key in row if row[key]}
    return [{key: row[key] for key in row if key in filled} for row in rows]


def _read(moment: str, form: str) -> str:
    return format(datetime.fromisoformat(moment), form)


def _weeks(schedule: Schedule) -> Iterator[list[dict[str, Any]]]:
    first, end = (datetime.fromisoformat(schedule[key]) for key in ("start", "end"))
    last = (end - timedelta(minutes=1)).date()

    def day(own: date) -> dict[str, Any]:
        jobs = [one for one in schedule["jobs"] if (one["start"] or "").startswith(str(own))]
        windows = (one for one in schedule["windows"] if one["start"].startswith(str(own)))
        return {
            "name": f"{own:%a} {own.day} {own:%b}",
            "outside": not first.date() <= own <= last,
            "jobs": [(_read(j["start"] or "", "%H:%M"), name_of(j)) for j in jobs[:MOST_IN_A_DAY]],
            "more": max(0, len(jobs) - MOST_IN_A_DAY),
            "windows": [
                f"Window {_read(one['start'], '%H:%M')}: {one['crew_hours_used']:.1f} of "
                f"{one['crew_hours_available']:.1f} crew hours"
                for one in windows
            ],
        }

    monday = first.date() - timedelta(first.weekday())
    for week in range((last - monday).days // 7 + 1):
        yield [day(monday + timedelta(7 * week + later)) for later in range(7)]


def _calendar(schedule: Schedule) -> Calendar:
    """Times have no zone, so they keep to the clock. A job with no date is a to-do."""
    calendar, seen = Calendar(version="2.0", prodid="-//assembly-sim//schedule//EN"), Counter[str]()
    for order in schedule["jobs"]:
        title, item = f"{order['job']} {name_of(order)}", Event() if order["start"] else Todo()
        seen[key := f"{schedule['line']}/{title}/{(order['start'] or '')[:10]}"] += 1
        item.add("uid", str(uuid.uuid5(uuid.NAMESPACE_URL, f"{key}/{seen[key]}")))
        item.add("dtstamp", datetime.fromisoformat(schedule["start"]).replace(tzinfo=UTC))
        item.add("summary", printable(", ".join(filter(None, (title, order["condition"])))))
        details = {"Asset": order["asset"]} | _figures(order)
        item.add("description", "\n".join(printable(f"{k}: {v}") for k, v in details.items() if v))
        if order["start"] and order["end"]:
            item.add("dtstart", datetime.fromisoformat(order["start"]))
            item.add("dtend", datetime.fromisoformat(order["end"]))
        calendar.add_component(item)
    return calendar
