"""All the crews' work on one list: trades, routines, open orders and shutdowns, week after week."""

import random
from collections import Counter
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pytest
import yaml
from inputs import refused, written
from runs import command, skip_reports

from assembly_sim import schedule_jobs
from assembly_sim.calibration.logs.options import LogOptions, Purpose
from assembly_sim.calibration.logs.reader import read_history
from assembly_sim.calibration.other_work import other_work_in
from assembly_sim.io.lines.line_file import parse_line
from assembly_sim.operations.work_orders.files import terminal_tables
from assembly_sim.operations.work_orders.orders import NOT_IN_TIME
from assembly_sim.support.errors import InputError

MONDAY, DAY = datetime(2027, 3, 22), timedelta(1)
TRADES = "mechanic", "electrician"
HEADER = (
    "Order,Equipment,Asset description,Object part,Event,Description,Trade,Status,Start,End,Due"
)


def component(name, life=400, **service):
    return {
        "name": name,
        "wear": {"model": "weibull", "shape": 3, "scale": f"{life} h"},
        "preventive": {"time": 60, "cost": 200} | service,
        "corrective": {"time": 240, "cost": 1500},
    }


def plant(calendar=(), **keys):
    parts = [component("seals"), component("pump", 900)]
    stations = [
        {"name": name, "time": time, "buffer": 3, "components": parts, "access": {"time": 30}}
        for name, time in (("press", 20), ("saw", 24))
    ]
    hours = {"start": "2027-01-04", "shifts": ["Mon-Fri 06:00-22:00"], "windows": ["Sat 6-10"]}
    line = {"name": "plant", "part_value": 80, "calendar": hours | dict(calendar)}
    return line | {"stations": stations} | keys


def row(machine, part, day, event="pm", text="", trade="", order="", status="closed"):
    """Return a row of an export, for so many days after MONDAY."""
    start = MONDAY + day * DAY + timedelta(hours=6)
    times = f"{start},{start + timedelta(minutes=20)}," if status == "closed" else f",,{start:%F}"
    return f"{order},{machine},The {machine},{part},{event},{text},{trade},{status},{times}"


SERVICED = [row(name, part, -9) for name in ("press", "saw") for part in ("seals", "pump")]
CODES = ["pm:service", "cm:failure", "round:routine"]


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    """Return a function that makes a list. All its lines share one run."""
    folder = tmp_path_factory.mktemp("weekly")
    line_file = written(folder, "plant.yaml", yaml.safe_dump(plant()))
    keys = f"line_file={line_file}", "policy=priced", "eval.replications=2", f"out={folder}/run"
    with pytest.MonkeyPatch.context() as patch:
        skip_reports(patch)
        assert command("evaluate", *keys, "eval.horizon=1000", "tuning.effort=0.02") == 0
    numbers = iter(range(1000))

    def make(line=None, rows=SERVICED, day=0, out=None, **keys):
        number = next(numbers)
        if "state" not in keys:
            keys |= {"log": written(folder, f"{number}.csv", "\n".join([HEADER, *rows]))}
        line_file = written(folder, f"{number}.yaml", yaml.safe_dump(line or plant()))
        keys = {"days": 14, "futures": 10, "codes": CODES, "line_file": line_file} | keys
        out = out or folder / str(number)
        results = schedule_jobs(
            folder / "run", out, from_=MONDAY + day * DAY, progress=False, **keys
        )
        return results | {"folder": out}

    make.folder = folder
    return make


def times(job):
    return [datetime.fromisoformat(job[key]) for key in ("start", "end")]


def dated(results, **keys):
    return [job for job in results["jobs"] if job["start"] and keys.items() <= job.items()]


def random_week(seed):
    """Return a crowded line with trades, routines and required jobs, and an export for it."""
    chance = random.Random(seed)

    def crews():
        return {trade: chance.randint(1, 2) for trade in TRADES}

    def demand():
        trade = chance.choice([None, *TRADES])
        return {"trade": trade, "people": chance.choice([1, 1, 2])}

    shifts = ["Mon-Fri 06:00-10:00", {"when": "Mon-Thu 10:00-13:00", "crews": {"mechanic": 2}}]
    windows = [{"when": "Sat 06:00-09:00", "crews": {"electrician": 2}}]
    line = plant({"shifts": shifts, "windows": windows}, crews=crews(), routines=[], practice=[])
    rows = []
    for station in line["stations"]:
        name = station["name"]
        station["components"] = [
            component(part, 150, time=chance.choice([40, 100, 300]), **demand())
            for part in ("seals", "pump")
        ]
        rows += [row(name, part, -chance.randint(3, 12)) for part in ("seals", "pump")]
        every = f"{chance.randint(6, 14)} d"
        line["practice"].append({"service": f"{name}/pump", "every": every, "required": True})
        for text in ("greasing", "guard test"):
            routine = {"name": text, "machine": name, "time": chance.choice([20, 90, 150])}
            every = chance.choice(["2 d", "1 week", "10 d"])
            line["routines"].append(routine | {"every": every} | demand())
            rows.append(row(name, "", -chance.randint(1, 9), "round", text))
    kinds = [("seals", "pm", ""), ("", "round", "guard test"), ("pump", "cm", "noise")]
    for order in range(8):
        part, event, text = chance.choice([*kinds, ("", "round", f"paint {'abcdefgh'[order]}")])
        name, day = chance.choice(["press", "saw"]), chance.randint(-5, 20)
        rows.append(
            row(name, part, day, event, text, chance.choice(["", "ELEC"]), f"W{order}", "open")
        )
    return line, rows


@pytest.fixture(scope="module", params=range(3))
def week(request, listed):
    line, rows = random_week(request.param)
    return line, rows, listed(line, rows)


def on_duty(line, time):
    if time.weekday() < 5 and 6 <= time.hour < 10:
        return line["crews"]
    if time.weekday() < 4 and 10 <= time.hour < 13:
        return {"mechanic": 2}
    return {"electrician": 2} if time.weekday() == 5 and 6 <= time.hour < 9 else {}


def test_no_trade_and_no_machine_is_overbooked(week):
    line, _, results = week
    taken, stops = Counter(), Counter()
    for job in dated(results):
        start, end = times(job)
        minutes = [
            start + timedelta(minutes=n) for n in range((end - start) // timedelta(minutes=1))
        ]
        stops.update((job["machine"], minute) for minute in minutes)
        worked = []
        for minute in minutes:
            people = on_duty(line, minute)
            if (people.get(job["trade"], 0) if job["trade"] else sum(people.values())) >= job[
                "people"
            ]:
                worked.append(minute)
        assert len(worked) == job["duration_minutes"]
        for pool in {"", job["trade"]}:
            taken.update({(pool, minute): job["people"] for minute in worked})
    for (pool, minute), people in taken.items():
        crews = on_duty(line, minute)
        assert people <= (crews[pool] if pool else sum(crews.values()))
    assert max(stops.values()) == 1 and len(dated(results)) > 10


def test_no_required_job_and_no_weekly_routine_is_late_unless_the_list_says_so(week):
    line, rows, results = week
    late = " ".join(note for note in results["notes"] if note.startswith(NOT_IN_TIME))
    due = [(*entry["service"].split("/"), "", entry["every"]) for entry in line["practice"]]
    due += [(work["machine"], "", work["name"], work["every"]) for work in line["routines"]]
    for machine, part, text, every in due:
        if every == "2 d":
            continue
        cells = (line.split(",") for line in rows)
        (last,) = (c[8] for c in cells if (c[1], c[3], c[5]) == (machine, part, text) and c[8])
        keys = {"job": "routine", "text": text} if text else {"job": "service", "component": part}
        starts = [times(job)[0] for job in dated(results, machine=machine, **keys)]
        gaps = np.diff([datetime.fromisoformat(last), *starts, MONDAY + 14 * DAY])
        interval = 7 * DAY if every == "1 week" else int(every.split()[0]) * DAY
        name = f"{text} on {machine}" if text else f"service of {machine}/{part}"
        assert (gaps.max() > interval) == (name in late)


def test_every_open_order_is_listed_once(week):
    _, _, results = week
    assert sorted(job["order"] for job in results["jobs"] if job["order"]) == [
        f"W{n}" for n in range(8)
    ]
    assert len({job["id"] for job in results["jobs"]}) == len(results["jobs"])


def test_each_trade_gets_a_sheet_and_the_exports_names_lead_back(listed, browser):
    crews = {"mechanic": 1, "electrician": 1}
    line = plant({"windows": [{"when": "Sat 6-10", "crews": crews}]}, crews=crews)
    rows = [
        *SERVICED,
        row("saw", "seals", 3, "pm", "seals", "MECH", "41", "open"),
        row("press", "", 2, "round", "=rewire <b>it</b>", "ELEC", "42", "open"),
        row("press", "", 40, "round", "paint it", "", "43", "open"),
    ]
    results = listed(line, rows)
    by_order = {job["order"]: job for job in results["jobs"]}
    keys = "job", "trade", "description"
    assert [by_order["41"][key] for key in keys] == ["service", "mechanic", "The saw"]
    assert [by_order["42"][key] for key in keys] == ["backlog", "electrician", "The press"]
    assert by_order["43"]["condition"] == "after this list, as planned for Sat 01 May 2027"
    book = openpyxl.load_workbook(results["folder"] / "schedule.xlsx")
    assert book.sheetnames == ["Jobs", "electrician", "mechanic", "Any trade"]
    page = browser.new_page(offline=True, viewport={"width": 380, "height": 700})
    page.goto((results["folder"] / "schedule.html").as_uri())
    assert "=rewire <b>it</b>, press" in page.locator(".sheet").first.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_routines_go_by_calendar_months_working_days_and_shared_stops(listed):
    routines = [
        {"name": "test", "machine": "press", "every": "1 month", "time": 30, "last": "2027-02-24"},
        {"name": "walk", "every": "1 d", "time": 10, "last": "2027-03-19"},
        {"name": "check", "machine": "saw", "every": "4 weeks", "time": 10, "within": "1 week"},
    ]
    routines[2]["last"] = "2027-02-27"
    pins = written(listed.folder, "wed.csv", "machine,component,start\nsaw,seals,2027-03-24 09:00")
    results = listed(plant({"windows": []}, routines=routines), days=7, pins=pins)
    (test,) = dated(results, text="test")
    assert test["due"] == "2027-03-24T23:59:00" and "03-21" < test["start"][5:10] <= "03-24"
    assert [times(job)[0].weekday() for job in dated(results, text="walk")] == [0, 1, 2, 3, 4]
    (check,) = dated(results, text="check")
    assert times(check) == [datetime(2027, 3, 24, 10, 30), datetime(2027, 3, 24, 10, 40)]
    assert not any(note.startswith(NOT_IN_TIME) for note in results["notes"])


@pytest.mark.parametrize("name", [None, "lubrication round", "R-7"])
def test_a_routine_finds_its_rows_by_their_words_or_their_rhythm(name, listed):
    texts = "2W lube round", "Lubrication route", "grease pts", "Lubrication route", "grease pts"
    rounds = [row("saw", "", 14 * n - 60, "round", text, "MECH") for n, text in enumerate(texts)]
    routines = [{"name": name, "machine": "saw", "every": "2 weeks", "time": 20}] if name else []
    line = plant(routines=routines)
    results = listed(line, SERVICED + rounds)
    (job,) = dated(results, job="routine")
    assert (job["last_done"], job["due"]) == ("2027-03-18T06:00:00", "2027-04-01T06:00:00")
    assert (job["text"], job["trade"]) == (name or texts[0], "MECH")
    history = read_history(
        [results["folder"] / "history.csv"], LogOptions(), purpose=Purpose(list_from=MONDAY)
    )
    assert other_work_in(history, parse_line(line)) == pytest.approx(100 / 8 - (10 if name else 0))


@pytest.mark.parametrize("policy", ["best_rule", "practice"])
def test_the_jobs_of_a_shutdown_spread_over_its_days(policy, listed):
    windows = [{"when": "2027-03-22 to 2027-03-25 07:00-15:00", "crews": 4}, "Sat 6-10"]
    line = plant({"closed": ["2027-03-20 to 2027-03-28"], "windows": windows})
    line["practice"] = [{"service": "all", "after": "100 h", "in": "window"}]
    rows = [row(name, part, -44) for name in ("press", "saw") for part in ("seals", "pump")]
    jobs = dated(listed(line, rows, days=7, policy=policy))
    assert len(jobs) == 4 and max(job["start"] for job in jobs) < "2027-03-26"
    assert len({(job["start"][:10], job["machine"]) for job in jobs}) == len(
        {job["start"][:10] for job in jobs}
    )


def test_no_job_starts_in_the_hour_that_the_clocks_skip(listed):
    results = listed(plant({"windows": ["Sun 02:30-06:00"], "time_zone": "Europe/Berlin"}), days=7)
    assert min(job["start"] for job in dated(results) if job["window"]) == "2027-03-28T03:00:00"
    assert "DTSTART:20270328T010000Z" in (results["folder"] / "schedule.ics").read_text("utf-8")


def test_a_job_that_costs_nothing_comes_at_most_twice_as_often_as_the_rule_would_do_it(listed):
    line = plant()
    for station in line["stations"]:
        station |= {
            "access": None,
            "components": [component("seals", time=0, cost=0), component("pump", 900)],
        }
    usual, free = (len(dated(listed(spec, days=28), component="seals")) for spec in (plant(), line))
    assert usual <= free <= 3 * usual


def test_the_risk_is_that_of_a_line_which_runs_although_repairs_would_take_weeks(listed):
    line = plant({"windows": ["Sat 06:00-06:30"]}, crews=0)
    rows = [row(name, part, -16) for name in ("press", "saw") for part in ("seals", "pump")]
    pins = written(listed.folder, "saw.csv", "machine,component,start\nsaw,seals,2027-03-27")
    (job,) = dated(listed(line, rows, days=7, pins=pins), machine="saw", component="seals")
    age = float(job["reason"].split("Age ")[1].split()[0])
    assert job["failure_chance"] == pytest.approx(
        -np.expm1(((age - 80) / 400) ** 3 - (age / 400) ** 3), abs=0.01
    )


@pytest.mark.parametrize(
    "table",
    [
        "machine,part,start\nsaw,pump,2027-03-24 14:00",
        "machine,Baugruppe,start date,start time\nsaw,pump,2027-03-24,14:00",
        "machine,component,date,start\nsaw,pump,2027-03-24,14:00",
    ],
)
def test_a_pin_keeps_its_hour_and_its_component_under_any_title(table, listed, tmp_path):
    jobs = listed(pins=written(tmp_path, "pins.csv", table), days=4)["jobs"]
    pinned = [(job["component"], job["start"]) for job in jobs if job["pin_cost"] is not None]
    assert pinned == [("pump", "2027-03-24T14:00:00")]


def test_a_stale_export_and_a_country_without_its_region_are_questions(listed):
    assert "the export ends on 2027-03-13" in refused(lambda: listed(day=250))
    assert listed(day=250, until="2027-11-26", days=1)["jobs"]
    assert "GB-ENG" in refused(listed, plant({"holidays": "GB"}))


def test_week_after_week_each_job_is_matched_and_nothing_is_lost(listed, tmp_path):
    line = plant(routines=[{"name": "oil", "machine": "saw", "every": "1 week", "time": 10}])
    rows = [*SERVICED, row("saw", "", -6, "round", "oil")]
    pins = (
        "machine,component,start\nsaw,seals,2027-03-22\nsaw,seals,2027-03-27\nsaw,pump,2027-03-31"
    )
    first = listed(line, rows, days=28, out=tmp_path, pins=written(listed.folder, "pins.csv", pins))
    rows += [row("saw", "seals", 5), row("saw", "", 1, "round", "oil")]
    second, again = (listed(line, rows, 7, days=3, previous=tmp_path, out=tmp_path) for _ in "12")
    outcomes = {
        (job["start"][:10], job["component"] or job["text"]): job["outcome"]
        for job in second["review"]["jobs"]
        if job["machine"] == "saw"
    }
    assert outcomes == {
        ("2027-03-22", "seals"): "missed",
        ("2027-03-27", "seals"): "done",
        (dated(first, text="oil")[0]["start"][:10], "oil"): "done",
    }
    later = {job["id"] for job in dated(first) if job["start"] >= second["end"]}
    cancelled = {job["id"] for job in second["cancelled"]}
    assert dated(first, machine="saw", component="pump")[0]["id"] in cancelled - later
    assert later and not later & cancelled
    for key in ("review", "cancelled", "left_alone", "jobs"):
        assert again[key] == second[key]


def open_breakdown(machine, part):
    return f"W1,{machine},The {machine},{part},cm,,,in progress,{MONDAY - 2 * DAY},,"


@pytest.mark.parametrize(("rows", "last_done"), [(SERVICED, "2027-03-13"), (SERVICED[1:], "")])
def test_a_breakdown_that_is_still_open_is_not_its_components_last_job(rows, last_done, listed):
    (repair,) = dated(listed(rows=[*rows, open_breakdown("press", "seals")]), job="repair")
    assert (repair["last_done"] or "")[:10] == last_done


def test_a_known_breakdown_that_is_closed_with_a_later_date_is_no_new_failure(listed):
    first = listed(rows=[*SERVICED, open_breakdown("press", "seals")])
    closed = [row("press", "seals", 0, "cm", order="W1"), row("saw", "pump", 2, "cm", order="W2")]
    review = listed(rows=SERVICED + closed, day=7, previous=first["folder"])["review"]
    assert review["failures"]["logged"] == 1
    assert "failed first" not in [j["outcome"] for j in review["jobs"] if j["machine"] == "press"]


def test_the_terminal_has_the_shared_tasks_cards_and_no_risk_for_what_has_failed(listed):
    results = listed(rows=[*SERVICED, open_breakdown("press", "seals")])
    results["shared_tasks"] = [{"station": "press", "task": "clip", "instruction": "Pass it on."}]
    jobs, *_, cards = terminal_tables(results)
    assert [job["Fails first"] for job in jobs if job["Job"] == "repair press/seals"] == [""]
    assert cards == [{"Station": "press", "Card": "Pass it on."}]


def test_a_routine_whose_last_date_is_yet_to_come_is_refused(listed):
    routine = {"name": "guard test", "every": "1 week", "time": 20}
    assert dated(listed(plant(routines=[routine | {"last": "2027-03-22"}])), job="routine")
    with pytest.raises(InputError, match="'guard test': last: 2072-03-15 is after the list begins"):
        listed(plant(routines=[routine | {"last": "2072-03-15"}]))
