"""A schedule as an iCalendar file that replaces the last one's events (RFC 5545, 3.8.7)."""

import uuid
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from icalendar import Calendar, Event

from assembly_sim.operations.work_orders.orders import Schedule, name_of
from assembly_sim.support.screen import printable


def calendar_of(schedule: Schedule) -> bytes:
    """A job with no date lasts for all the list's days, since Outlook shows no to-dos."""
    calendar = Calendar(version="2.0", prodid="-//assembly-sim//schedule//EN", method="PUBLISH")
    zone = ZoneInfo(schedule["time_zone"]) if schedule["time_zone"] else None
    first, end = (datetime.fromisoformat(schedule[key]) for key in ("start", "end"))
    days = first.date(), (end - timedelta(minutes=1)).date() + timedelta(1)

    def clock(*moments: str) -> tuple[date, ...]:
        return tuple(datetime.fromisoformat(one).replace(tzinfo=zone) for one in moments)

    def add(key: str, title: str, span: tuple[date, ...], **more: str) -> None:
        uid = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{schedule['line']}/{key}"))
        fields = {
            "uid": uid,
            "sequence": schedule["sequence"],
            "dtstamp": first.replace(tzinfo=UTC),
        }
        fields |= {"summary": printable(title), "dtstart": span[0], "dtend": span[1]}
        calendar.add_component(event := Event())
        for name, value in (fields | more).items():
            event.add(name, value)

    for order in schedule["jobs"]:
        job = f"{order['job']} {name_of(order)}" + (" (required)" if order["required"] else "")
        title = ", ".join(filter(None, (job, order["condition"])))
        details = {"Id": order["id"], "Asset": order["asset"], "Spare": order["spare"]}
        details |= {"Minutes": str(order["duration_minutes"]), "Why": order["reason"]}
        text = "\n".join(printable(f"{key}: {one}") for key, one in details.items() if one)
        if order["start"] and order["end"]:
            add(order["id"], title, clock(order["start"], order["end"]), description=text)
        else:
            add(order["id"], title, days, description=text, transp="TRANSPARENT")
    for one in schedule["cancelled"]:
        span = clock(one["start"], one["end"])
        add(one["id"], f"Cancelled: {one['title']}", span, status="CANCELLED")
    calendar.add_missing_timezones(days[0] - timedelta(400), days[1] + timedelta(400))
    return bytes(calendar.to_ical())
