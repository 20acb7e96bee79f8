"""A schedule is written as a table, a workbook, a calendar file and a page to print.

The files replace the last set together or not at all.
"""

import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from icalendar import Calendar, Event
from openpyxl import Workbook
from openpyxl.styles import Font
from openpyxl.worksheet.worksheet import Worksheet

from assembly_sim.io.output import writing, writing_together
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.results import LEARNED, PRACTICE_RULE
from assembly_sim.io.tables.writing import write_csv
from assembly_sim.operations.work_orders.orders import (
    Assigned,
    Handover,
    Order,
    Schedule,
    title_of,
)
from assembly_sim.reports.pages.page import write_page
from assembly_sim.reports.pages.wording import NOTHING, number
from assembly_sim.support.screen import printable

Rows = list[dict[str, str]]
ANY_TRADE = "Any trade"
MOST_IN_A_DAY = 4
"""The most jobs that the page's calendar names for one day."""
DATES = ("start", "end", "window", "last_done", "due")
SHARES = ("done_share", "failure_chance")
WIDEST_COLUMN = 60
EPOCH = datetime(2020, 1, 1, tzinfo=UTC)
"""A list's sequence is the seconds from this time until it was made, which fits in 32 bits."""
_last_sequence = 0


def next_sequence(earlier: int) -> int:
    """Return a sequence above that of every list so far, among them an `earlier` one.

    A calendar replaces an event only by one with a higher sequence and a later stamp (RFC 5546).
    """
    global _last_sequence
    seconds = (datetime.now(UTC) - EPOCH) // timedelta(seconds=1)
    _last_sequence = max(seconds, _last_sequence + 1)
    return max(_last_sequence, earlier + 1)


def write_schedule(folder: RunFolder, schedule: Schedule) -> None:
    """Write all of a schedule's files. Raise InputError, and keep the old ones, if that fails."""
    with writing_together(folder.path) as drafts:
        write_csv(drafts / "schedule.csv", schedule["jobs"], header=list(Order.__annotations__))
        _write_workbook(drafts / "schedule.xlsx", schedule)
        with writing(drafts / "schedule.ics") as draft:
            draft.write_bytes(_calendar_file(schedule))
        _write_page(drafts / "schedule.html", schedule)
        RunFolder(drafts).write_results(schedule)


def read_as(moment: str, form: str = "%a %d %b %H:%M") -> str:
    """Return an ISO date in a form for people."""
    return format(datetime.fromisoformat(moment), form)


def summary(schedule: Schedule) -> str:
    """Return the sentences that open a list: its days, its policy, its hours and its failures."""
    first, last = (read_as(schedule[key], "%a %d %b %Y %H:%M") for key in ("start", "end"))
    names = {LEARNED: "the best rule", PRACTICE_RULE: "today's practice"}
    whose = names.get(schedule["policy"], f"the rule {schedule['policy']}")
    how = "The dates that cost least, for" if schedule["by_prices"] else "The dates of"
    hours = schedule["crew_hours"][0]
    return (
        f"{first} to {last}. {how} {whose}. The jobs take {hours['used']:,.1f} of "
        f"{hours['available']:,.0f} crew hours. "
        f"Failures to expect: {sum(schedule['expected_failures']):.1f}."
    )


def review_summary(schedule: Schedule) -> str:
    """Return two sentences on the last list's jobs and failures, or nothing if there was none."""
    if not (review := schedule.get("review")):
        return ""
    counts = Counter(job["outcome"] for job in review["jobs"])
    jobs = ", ".join(f"{count} {outcome}" for outcome, count in counts.items()) or "none was due"
    text = f"Jobs of the list of {read_as(review['start'], '%d %b')}: {jobs}."
    if not (failures := review["failures"]):
        return f"{text} Failures can be counted only from a log, against a list that expected some."
    return f"{text} Failures: {failures['logged']}, against {failures['expected']:.1f} expected."


def terminal_tables(schedule: Schedule) -> list[Rows]:
    """Return the tables of the dated jobs, the other jobs and the shared tasks, unless empty."""
    dated, undated = [], []
    for order in schedule["jobs"]:
        has_risk = order["job"] not in ("routine", "backlog", "repair")
        row = {
            "Start": read_as(order["start"]) if order["start"] else "",
            "Job": _marked_title(order),
            "When": order["condition"],
            "Order": order["order"],
            "Trade": order["trade"],
            "Minutes": str(order["duration_minutes"]),
            "Spare": order["spare"],
            "Fails first": f"{order['failure_chance']:.0%}" if has_risk else "",
            "Pin costs": "" if order["pin_cost"] is None else _signed(order["pin_cost"]),
        }
        if order["start"]:
            cost = order["deferral_cost"]
            dated.append(row | {"If put off": "" if cost is None else _signed(cost)})
        else:
            undated.append(row | {"Done": f"{order['done_share']:.0%}" if has_risk else ""})
    tables = dated, undated, _shared_task_rows(schedule)
    return [_without_empty_columns(rows) for rows in tables if rows]


def _marked_title(order: Order) -> str:
    return f"{title_of(order)} (required)" if order["required"] else title_of(order)


def _signed(cost: float | None) -> str:
    return NOTHING if cost is None else number(round(cost, 1), 2, signed=True)


def _without_empty_columns(rows: Rows) -> Rows:
    filled = {key for row in rows for key in row if row[key]}
    return [{key: row[key] for key in row if key in filled} for row in rows]


def _by_trade(schedule: Schedule) -> dict[str, list[Order]]:
    """Return each trade's jobs, and last those of no trade. With no trades at all, it is empty."""
    trades = sorted(
        {order["trade"] for order in schedule["jobs"]}, key=lambda name: (not name, name)
    )
    if not any(trades):
        return {}
    return {
        trade or ANY_TRADE: [order for order in schedule["jobs"] if order["trade"] == trade]
        for trade in trades
    }


def _task(entry: Assigned | Handover) -> str:
    """Return a task's name, with its models if it is not for all."""
    return f"{entry['task']} ({', '.join(entry['models'])})" if entry["models"] else entry["task"]


def _station_rows(schedule: Schedule) -> Rows:
    """Return each station with its standing tasks."""
    tasks = defaultdict[str, list[str]](list)
    for entry in schedule["assignment"]:
        moved = f" [from {entry['home']}]" if entry["home"] != entry["station"] else ""
        tasks[entry["station"]].append(_task(entry) + moved)
    return [{"Station": station, "Tasks": "; ".join(names)} for station, names in tasks.items()]


def _card_rows(schedule: Schedule) -> Rows:
    return [
        {"Station": card["station"], "While": card["when"], "Task": _task(move)}
        | {"From": move["source"], "To": move["target"]}
        for card in schedule["cards"]
        for move in card["moves"]
    ]


def _shared_task_rows(schedule: Schedule) -> Rows:
    return [
        {"Station": card["station"], "Card": card["instruction"]}
        for card in schedule["shared_tasks"]
    ]


def _review_rows(schedule: Schedule) -> Rows:
    return [
        {"Planned": read_as(job["start"]), "Job": title_of(job)}
        | {"Outcome": job["outcome"], "Id": job["id"]}
        for job in (schedule["review"]["jobs"] if "review" in schedule else ())
    ]


def _write_page(path: Path, schedule: Schedule) -> None:
    write_page(
        path,
        "schedule.html",
        f"Work orders: {schedule['line']}",
        schedule=schedule,
        summary=summary(schedule),
        weeks=list(_weeks(schedule)),
        dated=[(order, _strip(schedule, order)) for order in schedule["jobs"] if order["start"]],
        undated=[order for order in schedule["jobs"] if not order["start"]],
        sheets=_by_trade(schedule),
        trade_hours={hours["trade"]: hours for hours in schedule["crew_hours"]},
        review_summary=review_summary(schedule),
        review_rows=_review_rows(schedule),
        station_rows=_station_rows(schedule),
        read_as=read_as,
        title_of=title_of,
        task_of=_task,
    )


def _strip(schedule: Schedule, order: Order) -> list[dict[str, Any]]:
    """Return a cell for each day that has a free crew, shaded by its cost against the dearest."""
    costs = schedule["other_days"].get(order["id"], {})
    dearest = max((abs(cost or 0) for cost in costs.values()), default=0) or 1
    return [
        {
            "day": f"{read_as(day, '%a')[:2]} {int(day[-2:])}",
            "cost": _signed(round(cost)),
            "shade": f"{0.6 * max(0, cost) / dearest:.2f}",
            "is_booked": day == (order["start"] or "")[:10],
        }
        for day, cost in costs.items()
        if cost is not None
    ]


def _weeks(schedule: Schedule) -> Iterator[list[dict[str, Any]]]:
    """Yield the seven days of each week that the list touches, for the page's calendar."""
    first, last = _first_and_last_day(schedule)
    starts = defaultdict[str, dict[str, list[str]]](lambda: defaultdict(list))
    for order in schedule["jobs"]:
        if order["start"]:
            name = order["text"] if order["job"] == "routine" else title_of(order)
            starts[order["start"][:10]][name.removeprefix("service ")].append(order["start"][11:16])

    def cell(day: date) -> dict[str, Any]:
        jobs = [(times[0], name, len(times)) for name, times in starts[str(day)].items()]
        return {
            "name": f"{day:%a} {day.day} {day:%b}",
            "outside": not first <= day <= last,
            "closed": str(day) in schedule["closed"],
            "jobs": jobs[:MOST_IN_A_DAY],
            "more": sum(count for *_, count in jobs[MOST_IN_A_DAY:]),
            "windows": [
                f"Window {window['start'][11:16]}: {window['crew_hours_used']:.1f} of "
                f"{window['crew_hours_available']:.1f} crew hours"
                for window in schedule["windows"]
                if window["start"].startswith(str(day))
            ],
        }

    monday = first - timedelta(first.weekday())
    for week in range((last - monday).days // 7 + 1):
        yield [cell(monday + timedelta(7 * week + later)) for later in range(7)]


def _first_and_last_day(schedule: Schedule) -> tuple[date, date]:
    start, end = datetime.fromisoformat(schedule["start"]), datetime.fromisoformat(schedule["end"])
    return start.date(), (end - timedelta(minutes=1)).date()


def _write_workbook(path: Path, schedule: Schedule) -> None:
    """Write a workbook, whose dates and numbers read the same in every locale."""
    book = Workbook()
    book.remove(book.worksheets[0])
    columns = list(Order.__annotations__)
    _fill(book.create_sheet("Jobs"), columns, schedule["jobs"])
    others = {
        "Assignment": _station_rows(schedule),
        "Cards": _card_rows(schedule),
        "Shared tasks": _shared_task_rows(schedule),
        "Last list": _review_rows(schedule),
    }
    for title, rows in others.items():
        if rows:
            _fill(book.create_sheet(title), list(rows[0]), rows)
    for trade, orders in _by_trade(schedule).items():
        # A sheet's title is short and has none of these marks. openpyxl numbers one that repeats.
        title = re.sub(r"[][\\/*?:']", " ", printable(trade))[:28].strip() or "Trade"
        _fill(book.create_sheet(title), columns, orders)
    with writing(path) as draft:
        book.save(draft)


def _fill(sheet: Worksheet, titles: list[str], rows: Sequence[Mapping[str, object]]) -> None:
    """Write rows under their titles, with dates as dates and text as text."""
    sheet.freeze_panes = "A2"
    for column, title in enumerate(titles, 1):
        top = sheet.cell(1, column, title)
        top.font = Font(bold=True)
        values = [row[title] for row in rows]
        width = max(len(str(value or "")) for value in (title, *values))
        sheet.column_dimensions[top.column_letter].width = min(WIDEST_COLUMN, width + 2)
        for row_number, value in enumerate(values, 2):
            cell = sheet.cell(row_number, column)
            if isinstance(value, str) and title in DATES:
                cell.value, cell.number_format = datetime.fromisoformat(value), "yyyy-mm-dd hh:mm"
            elif isinstance(value, str) and value:
                cell.value, cell.number_format = printable(value), "@"
                cell.data_type = "s"  # or else a leading = would make it a formula
            elif isinstance(value, int | float):
                cell.value, cell.number_format = value, "0%" if title in SHARES else "General"


def _calendar_file(schedule: Schedule) -> bytes:
    """Return a schedule as iCalendar events (RFC 5545).

    An event has a start and a duration. The start is in UTC if the plant's zone is known, since
    Outlook misreads some definitions of zones. A job with no date lasts for all the list's days,
    since Outlook shows no to-dos.
    """
    calendar = Calendar(version="2.0", prodid="-//assembly-sim//schedule//EN", method="PUBLISH")
    zone = ZoneInfo(schedule["time_zone"]) if schedule["time_zone"] else None
    first_day, last_day = _first_and_last_day(schedule)

    def timing(*moments: str) -> dict[str, object]:
        start, end = (datetime.fromisoformat(moment) for moment in moments)
        if zone:
            start, end = (time.replace(tzinfo=zone).astimezone(UTC) for time in (start, end))
        return {"dtstart": start, "duration": end - start}

    def add(id_: str, title: str, **properties: object) -> None:
        event = Event()
        event.add("uid", str(uuid.uuid5(uuid.NAMESPACE_URL, f"{schedule['line']}/{id_}")))
        event.add("sequence", schedule["sequence"])
        event.add("dtstamp", EPOCH + timedelta(seconds=schedule["sequence"]))
        event.add("summary", printable(title))
        for name, value in properties.items():
            event.add(name, value)
        calendar.add_component(event)

    for order in schedule["jobs"]:
        title = ", ".join(filter(None, (_marked_title(order), order["condition"])))
        details = {
            "Id": order["id"],
            "Order": order["order"],
            "Asset": " ".join(filter(None, (order["asset"], order["description"]))),
            "Trade": order["trade"],
            "Spare": order["spare"],
            "Minutes": str(order["duration_minutes"]),
            "Why": order["reason"],
        }
        text = "\n".join(printable(f"{key}: {value}") for key, value in details.items() if value)
        if order["start"] and order["end"]:
            add(order["id"], title, **timing(order["start"], order["end"]), description=text)
        else:
            days = {"dtstart": first_day, "dtend": last_day + timedelta(1)}
            add(order["id"], title, **days, description=text, transp="TRANSPARENT")
    for job in schedule["cancelled"]:
        when = timing(job["start"], job["end"])
        add(job["id"], f"Cancelled: {job['title']}", **when, status="CANCELLED")
    return bytes(calendar.to_ical())
