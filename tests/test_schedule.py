"""Work orders: the list fits together, its chances hold, and its files can be read."""

import csv
import errno
import re
import shutil
from datetime import date, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import vobject
from inputs import written
from runs import command, read_results

from assembly_sim.io.lines.line_file import builtin_line, parse_line
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.reports.pages.maintenance_plan import write_plan

NAME = "=SUM(A1), <b>x</b>; y"
LINE = f"""
time_unit: h
part_value: 100
crews: 1
calendar:
  start: 2027-01-04
  shifts: [Mon-Fri 06:00-22:00]
  windows: [{{when: Sat 06:00-09:00}}]
spares: {{belt: {{stock: 1, lead_time: 2 d}}}}
practice:
  - {{service: [press, saw/belt, "{NAME}"], after: 100 h, in: window}}
  - {{service: saw/blade, level: 3}}
station_defaults:
  time: 1
  access: {{time: 15 min}}
  wear: &aged {{model: weibull, shape: 3, scale: 300}}
  preventive: &service {{time: 1, cost: 50}}
  corrective: &repair {{time: 4, cost: 900}}
stations:
  - {{name: press, machines: 2, time: 2, asset: [P-1, "-M2"], spare: belt}}
  - name: saw
    components:
      - {{name: belt, wear: *aged, preventive: *service, corrective: *repair}}
      - {{name: blade, wear: {{levels: 5, life: 300}}, preventive: *service, corrective: *repair}}
  - {{name: "{NAME}"}}
"""
LOG = f"""asset,component,date,event
P-1,all,2027-03-01 06:00,pm
press 2,all,2027-03-01 07:00,failure
saw,belt,2027-03-01 08:00,pm
saw,blade,2027-03-12 08:00,pm
"{NAME}",all,2027-03-01 09:00,pm
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plant")
    arguments = (
        f"line_file={written(folder, 'l.yaml', LINE)}",
        "policy=practice",
        "eval.replications=2",
    )
    assert command("evaluate", *arguments, f"hydra.run.dir={folder / 'run'}") == 0
    return folder / "run"


def scheduled(run, folder, log=LOG, *more):
    arguments = f"log={written(folder.parent, f'{folder.name}.csv', log)}", "from=2027-03-15", *more
    few = () if any(key.startswith("futures=") for key in more) else ("futures=10",)
    return command("schedule", f"run={run}", *arguments, *few, f"hydra.run.dir={folder}")


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def orders(run):
    assert scheduled(run, run.parent / "orders", LOG, "days=21") == 0
    return run.parent / "orders"


def test_the_list_respects_crews_the_calendar_and_spares(orders):
    results = read_results(orders)
    dated = [one for one in results["jobs"] if one["start"]]
    spans = [[datetime.fromisoformat(one[key]) for key in ("start", "end")] for one in dated]
    assert {one["machine"] for one in dated} == {"press 1", "press 2", "saw", NAME}
    assert all(first[1] <= then[0] for first, then in pairwise(spans))  # there is one crew
    for (start, end), one in zip(spans, dated, strict=True):
        assert end - start == timedelta(minutes=75) and start.hour >= 6
        assert (start.weekday() == 5) == bool(one["window"]) and start.weekday() < 6
        assert end <= start.replace(hour=9 if one["window"] else 22, minute=0)
    belts = [span[0] for span, one in zip(spans, dated, strict=True) if one["spare"]]
    assert len(belts) > 1 and min(np.diff(belts)) >= timedelta(days=2)
    assert results["windows"][0]["crew_hours_used"] == 2.5
    assert results["windows"][0]["crew_hours_available"] == 3
    (blade,) = (one for one in results["jobs"] if one["component"] == "blade")
    assert blade["start"] is None and blade["condition"] == "at once when it reads 3"


def test_one_seed_gives_one_list_whose_events_replace_the_first(run, orders, tmp_path):
    assert scheduled(run, tmp_path / "again", LOG, "days=21") == 0
    assert (tmp_path / "again/schedule.csv").read_bytes() == (orders / "schedule.csv").read_bytes()
    old, new = events_of(orders), events_of(tmp_path / "again")
    assert old.keys() == new.keys()
    for uid, event in new.items():
        assert int(event.sequence.value) > int(old[uid].sequence.value)
        assert event.dtstamp.value > old[uid].dtstamp.value


def test_another_parser_reads_the_calendar_with_its_names_and_clock_times(orders):
    calendar = vobject.readOne((orders / "schedule.ics").read_text(encoding="utf-8"))
    rows = [row for row in rows_of(orders / "schedule.csv") if row["start"]]
    *events, condition = calendar.vevent_list
    starts = [event.dtstart.value for event in events]
    assert [start.isoformat() for start in starts] == [row["start"] for row in rows]
    first_in_a_window = {row["window"][:10]: row["window"][11:] for row in rows if row["window"]}
    assert min(first_in_a_window) < "2027-03-28" < max(first_in_a_window)  # Europe's clocks change
    assert set(first_in_a_window.values()) == {"06:00:00"} and not any(s.tzinfo for s in starts)
    assert f"service {NAME}" in [event.summary.value for event in calendar.vevent_list]
    assert f"'{NAME}" in [row["machine"] for row in rows] and "'-M2" in [r["asset"] for r in rows]
    assert condition.summary.value == "service saw/blade, at once when it reads 3"
    assert (condition.dtstart.value, condition.dtend.value) == (date(2027, 3, 15), date(2027, 4, 5))


def test_the_page_keeps_names_as_text_fits_a_phone_and_prints_on_few_sheets(orders, browser):
    page = browser.new_page(offline=True, viewport={"width": 380, "height": 700})
    page.goto((orders / "schedule.html").as_uri())
    assert NAME in page.inner_text("#weeks") and NAME in page.inner_text("#dated")
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert page.pdf(format="A4").count(b"/Type /Page\n") <= 2


def test_every_run_writes_its_rule_as_a_plan(run):
    plan = {
        (row["machine"], row["component"]): row for row in rows_of(run / "maintenance_plan.csv")
    }
    assert [plan["press 2", ""][key] for key in ("asset", "running_hours", "wait_for_window")] == [
        "'-M2",
        "100.0",
        "yes",
    ]
    assert [plan["saw", "blade"][key] for key in ("level", "wait_for_window")] == ["3", "no"]


def test_a_planners_plan_has_the_window_and_the_latest_in_hours(tmp_path):
    rule = Rule(due=(60_000, 5) + (1,) * 7, in_window=(30_000, 3) + (1,) * 7)
    write_plan(tmp_path / "plan.csv", builtin_line("two_shifts"), rule)
    load, seals, *_ = rows_of(tmp_path / "plan.csv")
    assert (load["running_hours"], load["latest_running_hours"]) == ("500.0", "1000.0")
    assert (seals["level"], seals["latest_level"], seals["wait_for_window"]) == ("3", "5", "yes")


def test_the_example_state_gives_a_list_too(run, tmp_path):
    for state in run.glob("example_state.*"):
        keys = f"run={run}", f"state={state}", "days=2", "futures=10", f"out={tmp_path}"
        assert command("schedule", *keys) == 0
        assert (
            read_results(tmp_path)["start"].startswith("2027-0") and read_results(tmp_path)["jobs"]
        )


@pytest.mark.parametrize(
    ("old", "new", "status", "said"),
    [
        ("saw,belt", "sow,belt", 2, "row 4: unknown machine 'sow'"),
        ("press 2,", "press,", 2, "Write one of: press 1, press 2"),
        ("saw,belt", "saw,chain", 2, "unknown component 'chain' of 'saw'"),
        ("component", "vendor", 2, "names no component of 'saw'"),
        ("03-12", "03-16", 2, "row 5: the log ends after from=2027-03-15T00:00"),
        ("saw,belt", "saw,blade", 0, "Warning: the log has no job for saw/belt"),
    ],
)
def test_a_log_that_does_not_fit_is_never_guessed_at(old, new, status, said, run, tmp_path, capsys):
    assert scheduled(run, tmp_path / "out", LOG.replace(old, new), "days=1") == status
    assert said in "".join(capsys.readouterr())


@pytest.mark.parametrize("part", ["belt", "blade"])
def test_a_failure_that_has_not_ended_is_the_first_job(part, run, tmp_path):
    header, *rows = LOG.splitlines()
    log = [
        f"{header},downtime (h)",
        *(f"{row},1" for row in rows),
        f"saw,{part},2027-03-12 21:30,cm,",
    ]
    assert scheduled(run, tmp_path / "out", "\n".join(log), "days=1") == 0
    job = read_results(tmp_path / "out")["jobs"][0]
    assert (job["machine"], job["component"], job["job"]) == ("saw", part, "repair")


def test_the_answers_that_fit_saved_serve_schedule(run, tmp_path, capsys):
    log = LOG.replace(":00,", ":00Z,").replace("failure", "Z1")
    assert scheduled(run, tmp_path / "out", log, "days=2") == 2
    assert "is in UTC" in capsys.readouterr().err
    text = 'version: 1\ntime_unit: d\ntime_zone: UTC\ncodes: ["Z1:failure"]'
    answers = f"answers={written(tmp_path, 'answers.yaml', text)}"
    assert scheduled(run, tmp_path / "out", log, "days=2", answers) == 0
    assert scheduled(run, tmp_path / "plain", LOG, "days=2") == 0
    assert read_results(tmp_path / "out")["jobs"] == read_results(tmp_path / "plain")["jobs"]


def test_a_component_too_old_to_reach_its_job_is_named(run, tmp_path, capsys):
    stale = LOG.replace("saw,belt,2027-03-01", "saw,belt,2026-03-02")
    assert scheduled(run, tmp_path / "out", stale, "futures=20", "days=7") == 0
    (warning,) = (one for one in read_results(tmp_path / "out")["notes"] if "likely to fail" in one)
    assert "saw/belt (100%)" in warning and "blade" not in warning
    assert warning in capsys.readouterr().out
    assert jobs_on(tmp_path / "out", "saw", "belt")[0]["start"] == "2027-03-20T06:00:00"


def jobs_on(folder, machine, component=""):
    jobs = read_results(folder)["jobs"]
    return [one for one in jobs if (one["machine"], one["component"]) == (machine, component)]


def events_of(folder):
    calendar = vobject.readOne((folder / "schedule.ics").read_text(encoding="utf-8"))
    return {event.uid.value: event for event in calendar.vevent_list}


def test_the_workbook_keeps_ids_as_text_and_dates_as_dates(orders):
    titles, *rows = openpyxl.load_workbook(orders / "schedule.xlsx")["Jobs"].iter_rows()
    jobs = read_results(orders)["jobs"]
    columns = {title.value: [row[n] for row in rows] for n, title in enumerate(titles)}
    for key in ("asset", "machine", "id"):
        assert [cell.value or "" for cell in columns[key]] == [one[key] for one in jobs]
    assert {cell.data_type for cell in columns["machine"]} == {"s"}
    assert columns["start"][0].value == datetime.fromisoformat(jobs[0]["start"])


def test_a_failed_write_leaves_the_old_set_whole(run, tmp_path, monkeypatch, capsys):
    out = tmp_path / "out"
    assert scheduled(run, out, LOG, "days=2") == 0
    before, replace = {file: file.read_bytes() for file in out.glob("[rs]*")}, Path.replace

    def locked(path, target):
        if target == out / "schedule.xlsx":
            raise PermissionError(errno.EACCES, "Permission denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", locked)
    assert scheduled(run, out, LOG, "futures=10", "days=5") == 2
    assert "schedule.xlsx: cannot be written" in capsys.readouterr().err
    assert {file: file.read_bytes() for file in out.glob("[rs]*")} == before and len(before) == 5


def test_todays_line_file_moves_jobs_out_of_a_shutdown_and_gives_them_a_zone(run, orders, tmp_path):
    keys = "calendar:\n  closed: [2027-03-15 to 2027-03-21]\n  time_zone: Europe/Berlin"
    line = written(tmp_path, "today.yaml", LINE.replace("calendar:", keys))
    out = tmp_path / "out"
    assert scheduled(run, out, LOG, f"line_file={line}", "futures=10") == 0
    assert read_results(orders)["jobs"][0]["start"] == "2027-03-20T06:00:00"
    assert read_results(out)["jobs"][0]["start"] == "2027-03-27T06:00:00"
    assert "DTSTART:20270327T050000Z" in (out / "schedule.ics").read_text("utf-8")


def test_a_pinned_job_keeps_its_id_and_the_list_works_round_it(run, orders, tmp_path):
    pins = "Machine;Component;Start;Not before\nsaw;belt;16.03.2027 09:30;\n-M2;;;22.03.2027"
    pins = f"pins={written(tmp_path, 'pins.csv', pins)}"
    out = tmp_path / "out"
    assert scheduled(run, out, LOG, pins, "futures=10") == 0
    belt, press = jobs_on(out, "saw", "belt")[0], jobs_on(out, "press 2")[0]
    assert belt["start"] == "2027-03-16T09:30:00" and press["start"] >= "2027-03-22"
    assert belt["id"] == jobs_on(orders, "saw", "belt")[0]["id"]
    assert belt["pin_cost"] == -belt["deferral_cost"] < 0 and "which saves" in belt["reason"]
    assert press["pin_cost"] is not None
    assert belt["last_done"] == "2027-03-01T08:00:00"


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("saw,belt,2027-03-21", "row 2: cannot start the job on saw/belt at 2027-03-21: no crew"),
        ("saw,belt,2027-03-16 08:00\nP-1,,2027-03-16 08:30", "row 3: cannot start"),
        ("P-1,,2027-03-16 08:00\npress 2,,2027-03-17 08:00", "its spare is not in stock"),
        ("saw,belt,2027-03-01", "before the list begins"),
        ("saw,belt,2027-06-01", "Raise days="),
        ("press,,2027-03-16", "Write one of: press 1, press 2"),
        ("saw,chain,2027-03-16", "unknown component 'chain'"),
    ],
)
def test_a_pin_that_cannot_be_met_is_refused(rows, said, run, tmp_path, capsys):
    pins = written(tmp_path, "pins.csv", f"machine,component,start\n{rows}")
    assert scheduled(run, tmp_path / "out", LOG, f"pins={pins}") == 2
    assert said in capsys.readouterr().err


def test_the_next_list_reviews_this_one_and_replaces_its_events(run, orders, tmp_path):
    first = {one["machine"]: one for one in read_results(orders)["jobs"][::-1] if one["start"]}
    due = [name for name, one in first.items() if one["start"] < "2027-03-22"]
    assert {"saw", "press 1"} == set(due)
    failures = "".join(f"P-1,all,2027-03-{day} 12:00,failure\n" for day in range(15, 20))
    failures += "".join(f"P-1,all,2027-03-{day} 18:00,failure\n" for day in range(15, 20))
    log = written(tmp_path, "log.csv", f"{LOG}press 2,,2027-03-20 06:00,pm\n{failures}")
    arguments = f"run={run}", f"log={log}", "from=2027-03-22", f"previous={orders}", "days=7"
    assert command("schedule", *arguments, "futures=10", f"hydra.run.dir={tmp_path / 'out'}") == 0
    results = read_results(tmp_path / "out")
    outcomes = {one["machine"]: one["outcome"] for one in results["review"]["jobs"]}
    assert outcomes == {"press 2": "done", "saw": "missed", "press 1": "failed first"}
    assert results["review"]["failures"]["logged"] == 10 and results["review"]["fit_again"]
    assert jobs_on(tmp_path / "out", "saw", "belt")[0]["id"] == first["saw"]["id"]
    assert first["press 2"]["id"] not in str(results["jobs"] + results["cancelled"])
    assert first["press 1"]["id"] in [one["id"] for one in results["cancelled"]]
    old, new = events_of(orders), events_of(tmp_path / "out")
    assert all(
        int(new[uid].sequence.value) > int(old[uid].sequence.value) for uid in {*old} & {*new}
    )
    cancelled = {uid for uid, event in new.items() if "status" in event.contents}
    assert len(cancelled) == len(results["cancelled"]) and cancelled < {*old}


def test_an_open_order_is_shown_and_a_jam_renews_nothing(run, orders, tmp_path):
    header, *rows = LOG.splitlines()
    log = [f"{header},status,downtime (min)", *(f"{row},closed,60" for row in rows)]
    log += ["saw,belt,2027-03-11 08:00,pm,open,", "saw,belt,2027-03-12 08:00,failure,closed,2"]
    out = tmp_path / "out"
    assert scheduled(run, out, "\n".join(log), "futures=10") == 0
    belt, *later = jobs_on(out, "saw", "belt")
    assert belt["start"][:10] == jobs_on(orders, "saw", "belt")[0]["start"][:10]
    assert belt["open_order"] == "open, 2027-03-11 08:00" and belt["last_done"] < "2027-03-02"
    assert not any(one["open_order"] for one in later)


def test_a_component_with_no_row_is_not_taken_to_be_young(run, tmp_path):
    log = "asset,component,date,event\nsaw,blade,2027-03-12 08:00,pm"
    assert scheduled(run, tmp_path / "out", log, "futures=10", "days=7") == 0
    belt = jobs_on(tmp_path / "out", NAME)[0]
    assert belt["last_done"] is None and int(re.search(r"Age (\d+)", belt["reason"])[1]) > 150


def test_the_agents_get_a_list_too(trained_run, tmp_path):
    arguments = f"run={trained_run}", f"state={trained_run / 'example_state.yaml'}", "days=1"
    more = "policy=learned", "futures=10", f"hydra.run.dir={tmp_path}"
    assert command("schedule", *arguments, *more) == 0
    assert read_results(tmp_path)["policy"] == "learned" and read_results(tmp_path)["jobs"]


def test_a_run_whose_line_was_edited_is_refused(run, tmp_path, capsys):
    copy = shutil.copytree(run, tmp_path / "run")
    (copy / "line.yaml").write_text((run / "line.yaml").read_text().replace("saw", "mill"))
    assert scheduled(copy, tmp_path / "out") == 2
    assert "was edited after the run" in capsys.readouterr().err


def test_a_plan_has_ages_on_the_calendar_clock_under_calendar_hours(tmp_path):
    wear = {"model": "weibull", "shape": 3, "scale": 300, "clock": "calendar"}
    station = {"time": 1, "wear": wear, "preventive": {"time": 1}, "corrective": {"time": 4}}
    practice = [{"service": "all", "after": 48}]
    spec = parse_line({"time_unit": "h", "stations": [station], "practice": practice})
    for rule in (Rule(practice=True), Rule(ages=(48,), intervals=(90,))):
        write_plan(tmp_path / "plan.csv", spec, rule)
        (row,) = rows_of(tmp_path / "plan.csv")
        assert (row["running_hours"], row["calendar_hours"]) == ("", "48.0")
