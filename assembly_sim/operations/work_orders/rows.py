"""A schedule as sentences and rows to read."""

from collections import Counter, defaultdict
from datetime import datetime

from assembly_sim.io.runs.results import LEARNED, PRACTICE_RULE
from assembly_sim.operations.work_orders.orders import Assigned, Handover, Order, Schedule, name_of
from assembly_sim.reports.pages.wording import NOTHING, number

Rows = list[dict[str, str]]


def read_as(moment: str, form: str = "%a %d %b %H:%M") -> str:
    return format(datetime.fromisoformat(moment), form)


def summary(schedule: Schedule) -> str:
    first, last = (read_as(schedule[key], "%a %d %b %Y %H:%M") for key in ("start", "end"))
    whose = {LEARNED: "the agents", PRACTICE_RULE: "today's practice"}.get(
        schedule["policy"], f"the rule {schedule['policy']}"
    )
    how = "The dates that cost least, for" if schedule["by_prices"] else "The dates of"
    failures = f"{sum(schedule['expected_failures']):.1f}"
    return f"{first} to {last}. {how} {whose}. Failures to expect: {failures}."


def signed(cost: float | None) -> str:
    return NOTHING if cost is None else number(round(cost, 1), 2, signed=True)


def dated_rows(schedule: Schedule) -> Rows:
    return _without_empty_columns(
        [
            {"Start": read_as(one["start"]), "Job": f"{one['job']} {name_of(one)}"}
            | {"Asset": one["asset"], "Window": "yes" * bool(one["window"])}
            | _figures(one)
            | {"If put off": signed(one["deferral_cost"])}
            | {"Pin costs": "" if one["pin_cost"] is None else signed(one["pin_cost"])}
            for one in schedule["jobs"]
            if one["start"]
        ]
    )


def condition_rows(schedule: Schedule) -> Rows:
    return _without_empty_columns(
        [
            {"Job": f"{one['job']} {name_of(one)}", "Asset": one["asset"], "When": one["condition"]}
            | _figures(one)
            | {"Done": f"{one['done_share']:.0%}"}
            | {"Pin costs": "" if one["pin_cost"] is None else signed(one["pin_cost"])}
            for one in schedule["jobs"]
            if not one["start"]
        ]
    )


def _figures(order: Order) -> dict[str, str]:
    return {
        "Required": "yes" * order["required"],
        "Minutes": str(order["duration_minutes"]),
        "Spare": order["spare"],
        "Fails first": f"{order['failure_chance']:.0%}",
    }


def _without_empty_columns(rows: Rows) -> Rows:
    filled = {key for row in rows for key in row if row[key]}
    return [{key: row[key] for key in row if key in filled} for row in rows]


def task_of(one: Assigned | Handover) -> str:
    return one["task"] + (f" ({', '.join(one['models'])})" if one["models"] else "")


def station_rows(schedule: Schedule) -> Rows:
    tasks = defaultdict[str, list[str]](list)
    for one in schedule["assignment"]:
        moved = f" [from {one['home']}]" * (one["home"] != one["station"])
        tasks[one["station"]].append(task_of(one) + moved)
    return [{"Station": station, "Tasks": "; ".join(own)} for station, own in tasks.items()]


def card_rows(schedule: Schedule) -> Rows:
    return [
        {"Station": card["station"], "While": card["when"], "Task": task_of(one)}
        | {"From": one["source"], "To": one["target"]}
        for card in schedule["cards"]
        for one in card["moves"]
    ]


def review_rows(schedule: Schedule) -> Rows:
    return [
        {"Planned": read_as(one["start"]), "Job": f"{one['job']} {name_of(one)}"}
        | {"Outcome": one["outcome"], "Id": one["id"]}
        for one in (schedule["review"]["jobs"] if "review" in schedule else ())
    ]


def open_rows(schedule: Schedule) -> Rows:
    return [
        {"Open order": name_of(one), "Date": one["date"], "Status": one["status"]}
        | {"In": one["place"]}
        for one in schedule["open_orders"]
    ]


def review_summary(schedule: Schedule) -> str:
    if not (review := schedule.get("review")):
        return ""
    counts = Counter(one["outcome"] for one in review["jobs"])
    jobs = ", ".join(f"{count} {outcome}" for outcome, count in counts.items()) or "none was due"
    text = f"Jobs of the list of {read_as(review['start'], '%d %b')}: {jobs}."
    if not (failures := review["failures"]):
        return f"{text} Failures can be counted only from a log, against a list that expected some."
    return f"{text} Failures: {failures['logged']}, against {failures['expected']:.1f} expected."
