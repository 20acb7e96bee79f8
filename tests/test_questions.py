"""What an export leaves open is settled by its own cells, or asked about. Nothing is guessed."""

import io
import shlex
import sys
from datetime import datetime, timedelta
from itertools import product

import numpy as np
import pytest
from inputs import ROOT, refused, written
from runs import command, read_results

from assembly_sim.calibration.lives.ages import Life
from assembly_sim.calibration.lives.records import LifeData, records_of
from assembly_sim.calibration.logs.options import LogOptions, Purpose, read_answers, with_keys
from assembly_sim.calibration.logs.reader import read_history
from assembly_sim.calibration.weibull import fit_weibull
from assembly_sim.io.lines.line_file import parse_line
from assembly_sim.io.tables.dates import ORIGIN
from assembly_sim.io.tables.questions import Unanswered

EXPORTS = ROOT / "tests/reference/exports"
IN_HOURS = parse_line({"time_unit": "h", "stations": [{"name": "A", "time": 1}]})


def keys_in(typed):
    return dict(one.split("=", 1) for one in shlex.split(typed))


@pytest.fixture
def export(tmp_path):
    """Reads a table. It must ask once if there are `answers`, and offer each of them."""

    def read(source, typed="", answers=(), **purpose):
        path = written(tmp_path, "log.csv", source) if "\n" in source else EXPORTS / source
        options = with_keys(LogOptions(), keys_in(typed))
        if answers:
            with pytest.raises(Unanswered) as asked:
                read_history([path], options, purpose=Purpose(**purpose))
            for answer in answers:
                assert answer in str(asked.value)
                options = with_keys(options, keys_in(answer))
        return read_history([path], options, purpose=Purpose(**purpose))

    return read


def pooled(export):
    return LifeData.pooled(records_of(export).owners.values())


def fitted(lives):
    fit = fit_weibull(lives)
    return fit.shape.value, fit.scale.value


@pytest.mark.parametrize(
    ("name", "typed", "answers", "shape", "scale"),
    [
        (
            "07_scaled_unit.csv",
            '"columns.time=Thousands of Hours"',
            ['"units.time=1000 h"'],
            3.3215,
            7694.7,
        ),
        ("08_running_totals.csv", "", ["columns.station=Blower"], 3.2408, 303.55),
        ("09_meter_replaced.csv", "", [], 3.1801, 480.38),
        ("10_split_stop.csv", "", [], 3.365, 138.24),
        ("11_duration_beside_end.csv", "time_unit=h", [], 3.365, 138.24),
        ("12_unknown_censor_words.csv", "", ["codes=survived:running"], 2.0917, 1120.6),
        ("13_row_as_header.csv", "", ["codes=right:running"], 2.0917, 1120.6),
        ("14_entry_dropped.csv", "", ['"columns.entry=Truncation Hours"'], 1.6372, 81.781),
        ("17_no_header.txt", "", ['"columns.time=column A"'], 4.0892, 191.73),
    ],
)
def test_a_public_layout_gives_the_fit_that_scipy_gave(name, typed, answers, shape, scale, export):
    assert fitted(pooled(export(name, typed, answers)).lives) == pytest.approx(
        (shape, scale), rel=1e-3
    )


def test_a_column_of_machines_is_found_by_its_cells(export):
    owners = records_of(export("16_unit_title.csv", "", ["columns.station=pump_id"])).owners
    ended = [life for one in owners.values() for life in one.lives if life.failed]
    assert fitted(ended) == pytest.approx((4.0098, 1550), rel=1e-3)


def test_failures_counted_at_inspections_came_between_them(export):
    answer = "columns.count=fail kind=intervals"
    lives = pooled(export("15_failures_by_inspection.csv", "", [answer])).lives
    assert lives[:2] == [Life(60, True, 0, 2, 0), Life(120, True, 0, 7, 60)] and len(lives) == 6


@pytest.mark.parametrize(
    ("name", "typed", "repair", "service"),
    [
        ("sap_dates_then_times", "", 4.053, 1),
        ("sap_duration_zero", "failure=M2", 4.053, 1),
        ("sap_duration_in_hours", "time_unit=min", 4.053, 0),
        ("sap_unit_column", "", 4.053, 1),
        ("sap_empty_dates", "", 4.053, 0),
        ("sap_german", "", 4.053, 1),
        ("sap_dates_only", "failure=PM01", 0, 0),
        ("maximo_open_orders", "", 4.053, 1),
    ],
)
def test_one_history_is_the_same_in_each_systems_layout(name, typed, repair, service, export):
    read, hour = export(f"{name}.csv", typed), 60 if "min" in typed else 1
    history = pooled(read)
    assert {row.machine for row in read.rows} == {"10001", "10002"}
    assert fitted(history.lives) == pytest.approx((2.74, 601 * hour), rel=0.02)
    times = [np.mean(own) / hour if own else 0 for own in (history.repairs, history.services)]
    assert times == pytest.approx([repair, service], rel=1e-3)


def retitled(name, header):
    return header + "\n" + (EXPORTS / name).read_text(encoding="utf-8").partition("\n")[2]


def test_with_no_known_title_all_questions_come_at_once(export):
    text = retitled("sap_german.csv", "Makine;Arıza;Başlangıç;Bitiş;Süre")  # noqa: RUF001
    answers = ["columns.time=Başlangıç columns.end=Bitiş", "columns.station=Makine"]  # noqa: RUF001
    answers += ["columns.failed=Arıza failure=x", "columns.duration=Süre units.duration=h"]  # noqa: RUF001
    assert pooled(export(text, "", answers)) == pooled(export("sap_german.csv"))


def test_times_of_day_go_with_the_dates_that_they_fit(export):
    text = retitled("sap_dates_then_times.csv", "Equipment;Breakdown;start;end;T1;T2")
    rows = [line.split(";") for line in text.splitlines()]
    swapped = "\n".join(";".join([*row[:4], row[5], row[4]]) for row in rows)
    expected = pooled(export("sap_dates_then_times.csv"))
    assert pooled(export(text)) == pooled(export(swapped)) == expected


def log(header, cells, count=12):
    """One machine's failures, at uneven intervals. `cells` adds to each row."""
    days = np.cumsum([5 + 7 * n % 11 for n in range(count)]).tolist()
    starts = [datetime(2025, 1, 1, 8) + timedelta(days=day) for day in days]
    rows = (f"A,{start:%Y-%m-%d %H:%M},cm,{cells(n, start)}" for n, start in enumerate(starts))
    return "\n".join([f"machine,start,type,{header}", *rows])


def later(start, hours):
    return f"{start + timedelta(hours=hours):%Y-%m-%d %H:%M}"


@pytest.mark.parametrize(
    ("header", "cells", "answer", "repairs"),
    [
        ("downtime", lambda n, _: 2, "units.duration=min", [1 / 30] * 12),
        (
            "Stillstand",
            lambda n, _: n + 1.5,
            "columns.duration=Stillstand units.duration=h",
            np.arange(12) + 1.5,
        ),
        (
            "Stillstand",
            lambda n, _: f"{n % 2 + 1}:30",
            "columns.duration=Stillstand",
            [1.5, 2.5] * 6,
        ),
        ("back up", lambda n, at: later(at, 3), '"columns.end=back up"', [3] * 12),
        (
            "end,downtime (h)",
            lambda n, at: f"{later(at, 3)},{3 + 9 * (n == 4)}",
            "columns.duration=none",
            [3] * 12,
        ),
        ("end,downtime (h)", lambda n, at: f"{later(at, 3)},180", "units.duration=min", [3] * 12),
        ("end,downtime (h)", lambda n, at: f"{later(at, 3)},1", "columns.end=none", [1] * 12),
        ("end", lambda n, at: later(at, -3), "columns.end=none", []),
        ("downtime (1/10 h)", lambda n, _: 20, "units.duration=h", [20] * 12),
        (
            "downtime (h),Durum",
            lambda n, _: "1,Kapali" if n < 10 else ",Acik",
            'columns.status=Durum done=kapali "not_done=[acik]"',
            [1] * 10,
        ),
        (
            "downtime (h),void",
            lambda n, _: f"1,{'YN'[n % 4 > 0]}",
            'columns.status=void done=n "not_done=[y]"',
            [1] * 9,
        ),
        (
            "downtime (h),phase",
            lambda n, _: f"1,{'Z7' if n == 3 else 'Closed'}",
            "not_done=z7",
            [1] * 11,
        ),
    ],
)
def test_a_doubt_about_a_log_is_asked_and_its_answer_gives_the_jobs(
    header, cells, answer, repairs, export
):
    history = pooled(export(log(header, cells), "", [answer], line=IN_HOURS))
    assert history.repairs == pytest.approx(repairs)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("order,description", lambda n, _: f"{4000 + n * n},Replaced the seal of pump number {n}"),
        ("technician,priority", lambda n, _: f"{['Ana', 'Bo', 'Cy'][n % 3]},{n % 3 + 1}"),
        ("status date,status", lambda n, at: f"{later(at, 0)},CLOSE"),
        ("location,plant", lambda n, _: "L1,1000"),
        ("fitter,colour", lambda n, _: f"{['Ana', 'Bo'][n % 2]},{['red', 'blue'][n // 6]}"),
        ("reported date,start time", lambda n, at: f"{later(at, -300)},{at:%H:%M}"),
        ("end,downtime (h)", lambda n, at: f"{later(at, 0)},0"),
    ],
)
def test_columns_that_cannot_change_the_result_are_not_asked_about(header, cells, export):
    assert pooled(export(log(header, cells))) == pooled(export(log("remark", lambda *_: "")))


def test_a_column_under_which_the_jobs_keep_a_rhythm_may_be_the_machine(export):
    rng, rows = np.random.default_rng(0), []
    for station, side in product("AB", ("left", "middle", "right")):
        hours = rng.uniform(0, 600) + np.cumsum(600 * rng.weibull(5, 12))
        rows += [f"{station},{later(datetime(2025, 1, 1), hour)},cm,{side}" for hour in hours]
    text = "\n".join(["station,date,type,Spindel", *rows])
    lives = pooled(export(text, "", ["columns.component=Spindel"])).lives
    assert fitted(lives)[1] == pytest.approx(600, rel=0.1)


def test_the_days_for_which_an_order_was_open_are_not_taken_for_the_job(export):
    text = log("completed", lambda _, at: later(at, 100)).replace(",cm,", ",pm,")
    assert pooled(export(text, "kind=log", ["columns.time=completed"])).services == []


@pytest.mark.parametrize(
    "text",
    [
        "date,time,type\n20250113,220000,pm\n20250116,060000,cm\n",
        "date,time,type\n45670,0.916667,pm\n45673,0.25,cm\n",
        "date,From,To,type\n2025-01-13,21:00,22:00,pm\n2025-01-16,06:00,07:00,cm\n",
        "machine,date,type\n7.0,2025-01-13 22:00,pm\n7,2025-01-16 06:00,cm\n",
    ],
)
def test_times_of_day_and_names_are_read_as_programs_save_them(text, export):
    assert pooled(export(text)).lives == [Life(56, True)]


def test_a_finer_column_than_the_station_may_be_the_machine(export):
    rows = [f"2025-01-{day + 13},hall {day % 2},P{day % 4}" for day in range(12)]
    read = export("\n".join(["date,location,Pumpe", *rows]), "", ["columns.station=Pumpe"])
    assert {life.time for life in pooled(read).lives if life.failed} == {96}
    rows = [f"2025-01-{day + 13},weld {day % 2},{day // 2 % 2 + 1}" for day in range(12)]
    read = export(
        "\n".join(["date,station,machine", *rows]), "", ['"columns.station=[station,machine]"']
    )
    assert read.rows[2].machine == "weld 0 2"


@pytest.mark.parametrize(
    ("text", "answers", "failed"),
    [
        ("life,outcome\n5,Broke\n9,OK\n7,Broke\n", ["columns.failed=outcome failure=broke"], 2),
        ("life,Ergebnis\n5,Failed\n9,Heil\n7,Failed\n", ["codes=heil:running"], 2),
        ("life,status\n5,2\n9,1\n7,2\n", ["failure=2"], 2),
        ("life,censored\n5,\n9,+\n7,\n", ["failure=empty"], 2),
        (
            "life,event\n5,failure\n9,crash\n7,pm\n8,sold\n",
            ['"codes=[crash:failure,sold:running]"'],
            2,
        ),
        ("life,Stück\n5,2\n9,1\n7,4\n", ["columns.count=Stück"], 7),
    ],
)
def test_what_tells_failures_from_survivors_is_never_dropped(text, answers, failed, export):
    lives = pooled(export(text, "", answers)).lives
    assert sum(life.weight for life in lives if life.failed) == failed


@pytest.mark.parametrize(
    "title", ["Life (1000 h)", "Hours (x1000)", "Tausend Stunden", "Life (months)"]
)
def test_words_beside_a_unit_are_asked_about(title, export):
    typed, text = f'"columns.time={title}" time_unit=h', f"{title}\n5\n9\n7\n"
    assert "What does a 1 in it stand for" in refused(export, text, typed)
    assert export(text, f'{typed} "units.time=1000 h"').rows[0].start == 5000


def test_a_unit_counts_wherever_it_stands_in_a_plain_title(export):
    assert export("hour meter\n5\n9\n", "time_unit=min").rows[0].start == 300
    assert (
        export(
            "life\n5\n9\n",
            "",
            ["units.time=h"],
            line=parse_line({"time_unit": "min", "stations": [{"time": 1}]}),
        )
        .rows[0]
        .start
        == 300
    )


def test_the_running_totals_of_one_machine_are_not_taken_for_lives(export):
    text = "hours\n" + "\n".join(map(str, np.cumsum([90, 130, 75, 110, 160, 85, 120, 100])))
    assert pooled(export(text, "", ["kind=log"])).lives[1] == Life(130, True)
    assert export("hours\n70\n85\n90\n100\n110\n120\n130\n160\n").kind == "lifetimes"


def test_a_meter_that_begins_again_with_no_dates_is_asked_about(export):
    readings = [100, 210, 300, 420, 500, 610, 90, 200, 310]
    text = "\n".join(["meter", *map(str, readings)])
    lives = pooled(export(text, "", ["kind=log", "row_order=time"])).lives
    assert [life.time for life in lives] == [100, 110, 90, 120, 80, 110, 90, 110, 110]


@pytest.mark.parametrize(
    ("old", "new", "cause"), [("1669", "169", "goes back in row 6"), (",4232", ",42320", "faster")]
)
def test_a_meter_must_agree_with_its_dates(old, new, cause, export):
    text = (EXPORTS / "09_meter_replaced.csv").read_text().replace(old, new)
    assert cause in refused(export, text)
    assert pooled(export(text, "", ["columns.time=date"])).lives[0].time == 13 * 24


def test_rows_a_few_minutes_apart_may_be_one_stop(export):
    text = (EXPORTS / "10_split_stop.csv").read_text().replace(" 00:00,", " 00:10,")
    assert fitted(pooled(export(text, "", ["same_stop=11"])).lives) == pytest.approx(
        (3.365, 138.24), rel=1e-3
    )


def test_a_row_entered_twice_is_one_job(export):
    text = log("downtime (h)", lambda *_: 2)
    assert pooled(export(f"{text}\n{text.splitlines()[3]}")) == pooled(export(text))


@pytest.mark.parametrize(
    ("cells", "answers", "first"),
    [
        ("04/03/2026 04/02/2026", ["date_order=mdy"], "2026-04-03 00:00"),
        ("25-04-16 25-04-17", ["date_order=ymd"], "2025-04-16 00:00"),
        ("25-04-16 25-04-17 25-04-18 25-04-20", [], "2025-04-16 00:00"),
        ("16-04-25 17-04-25 18-04-25 20-04-25", [], "2025-04-16 00:00"),
        ("20250416 00000000 20250420", [], "2025-04-16 00:00"),
        ("2027-03-31T03:00:00Z", ["time_zone=Europe/Berlin"], "2027-03-31 05:00"),
        ("2027-01-31T03:00:00+01:00", [], "2027-01-31 03:00"),
        ("2027-01-31T03:00Z 2027-02-02T08:00", ["time_zone=Europe/Berlin"], "2027-01-31 04:00"),
    ],
)
def test_dates_are_put_on_the_plants_clock(cells, answers, first, export):
    read = export("\n".join(["date", *cells.split()]), "", answers, list_from=ORIGIN)
    assert f"{ORIGIN + timedelta(minutes=read.rows[0].start):%Y-%m-%d %H:%M}" == first


def test_a_title_may_state_the_zone(export):
    read = export(
        "date (UTC)\n2001-01-01 03:00\n", "", ["time_zone=Europe/Berlin"], list_from=ORIGIN
    )
    assert read.rows[0].start == 240


@pytest.mark.parametrize("name", ["log.xls", "log.ods", "text.xls"])
def test_other_workbooks_are_read(name, tmp_path):
    text = "machine\tstart\ttype\tdowntime (h)\n"
    text += "Süd\t13.01.2025 22:00\tpm\t3\nSüd\t16.01.2025 6:00\tcm\t1.234"
    path = written(tmp_path, name, text.encode("utf-16")) if "text" in name else EXPORTS / name
    owners = records_of(read_history([path], LogOptions())).owners
    assert owners == {("Süd", ""): LifeData([Life(53, True)], [1.234], [3])}


def test_a_damaged_workbook_is_refused(tmp_path):
    path = written(tmp_path, "log.xls", (EXPORTS / "log.xls").read_bytes()[:900])
    assert "not a readable" in refused(read_history, [path], LogOptions())


WEEKS = "Tag,date,type\n" + "".join(
    f"P{n % 2},{day:02}/01/2025,{['failure', 'Crash', 'failure', 'Z9', 'pm'][n % 5]}\n"
    for n, day in enumerate([1, 2, 4, 7, 8, 9, 11, 12, 17, 21, 25, 30])
)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_answers_given_at_a_terminal_serve_the_next_export(tmp_path, monkeypatch):
    log, first, second = written(tmp_path, "a.csv", WEEKS), tmp_path / "first", tmp_path / "second"
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", Terminal("1\n17\ncodes=z9:other\n1\n"))
        patch.setattr(sys, "stderr", screen := Terminal())
        assert command("fit", f"log={log}", f"hydra.run.dir={first}") == 0
    assert "2 questions" in screen.getvalue() and "no number of a choice" in screen.getvalue()
    saved = read_answers(first / "answers.yaml")
    assert (saved.codes, saved.date_order) == (("z9:other", "crash:failure"), "dmy")
    written(tmp_path, "a.csv", "\n".join(WEEKS.splitlines()[:9]))  # no day is past the 12th
    assert (
        command("fit", f"log={log}", f"answers={first}/answers.yaml", f"hydra.run.dir={second}")
        == 0
    )
    assert [read_results(run)["failures"] for run in (first, second)] == [6, 4]


def test_typed_answers_add_up_and_are_saved(tmp_path, capsys):
    arguments = f"log={written(tmp_path, 'a.csv', WEEKS)}", f"hydra.run.dir={tmp_path / 'run'}"
    assert command("fit", *arguments) == 2 and "2 questions" in capsys.readouterr().err
    keys = "codes=crash:failure", "codes=z9:other", "columns.station=Tag"
    assert command("fit", *arguments, *keys) == 0 and "answers=" in capsys.readouterr().out
    assert read_answers(tmp_path / "run/answers.yaml").codes == ("crash:failure", "z9:other")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version: 3", "Upgrade assembly-sim"),
        ("colums: {time: x}", "Did you mean 'columns'"),
        ("time_zone: Berlin", "unknown zone 'Berlin'"),
        ("codes: [Z1]", "WORD:MEANING"),
        ("units: {time: fortnight}", "such as 1000 h"),
        ("- a", "expected keys"),
    ],
)
def test_a_wrong_answers_file_is_refused_with_the_cause(text, cause, tmp_path):
    message = refused(read_answers, written(tmp_path, "answers.yaml", text))
    assert "answers.yaml: " in message and cause in message
