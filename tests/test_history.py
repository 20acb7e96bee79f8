"""An export becomes one history, which a user can check, correct and give back."""

import csv
import shlex
from collections import Counter
from datetime import datetime, timedelta

import numpy as np
import pytest
from inputs import AWKWARD_NAMES, EXAMPLES, ROOT, refused, written
from runs import command, read_results

from assembly_sim.calibration.lives.records import LifeData, records_of
from assembly_sim.calibration.logs.history import Meaning
from assembly_sim.calibration.logs.history_file import history_text
from assembly_sim.calibration.logs.options import (
    LogOptions,
    Purpose,
    answers_text,
    read_answers,
    with_keys,
)
from assembly_sim.calibration.logs.reader import read_history
from assembly_sim.calibration.weibull import fit_weibull
from assembly_sim.io.lines.editing import LineText
from assembly_sim.io.lines.line_file import line_in, load_line, parse_line
from assembly_sim.io.tables.questions import Unanswered

REFERENCE = ROOT / "tests/reference"
LOGS, BOILER = REFERENCE / "logs", REFERENCE / "boiler"


def options_of(typed):
    return with_keys(LogOptions(), dict(key.split("=", 1) for key in shlex.split(typed)))


def answered(paths, typed="", **purpose):
    """Return the history after one round of first answers, with the questions and the options."""
    options, questions = options_of(typed), []
    try:
        read_history(paths, options, purpose=Purpose(**purpose))
    except Unanswered as error:
        questions = error.questions
    for question in questions:
        options = with_keys(options, question.choices[0].keys)
    return read_history(paths, options, purpose=Purpose(**purpose)), questions, options


@pytest.fixture
def read(tmp_path):
    def read_text(text, typed="", **purpose):
        path = written(tmp_path, "log.csv", text)
        return read_history([path], options_of(typed), purpose=Purpose(**purpose))

    return read_text


def life_data(history):
    return LifeData.pooled(records_of(history).owners.values())


@pytest.mark.parametrize(
    ("name", "typed", "asked", "shape", "scale"),
    [
        ("02", "", "at the same time as a service", 1.17, 1645),
        ("05", "", "", 2.67, 532),
        ("06", '"columns.end=Actual Finish"', "Reported Date", 3.25, 573),
        ("07", "", "Completion Date", 3.06, 587),
        ("08", '"failure=machine broken"', "No operator", 3.36, 577),
        ("09", "", "Back up", 3.26, 601),
        ("11", "", "", 3.43, 579),
        ("12", "", "", 3.01, 639),
        ("13", "", "", 3.02, 553),
        ("15", "", "", 3.07, 548),
        ("sap_dlfl", "", "", 3.73, 640),
        ("errors", "", "empty", 3.73, 640),
    ],
)
def test_a_hard_log_gives_its_fit_after_one_fair_question_at_most(name, typed, asked, shape, scale):
    history, questions, _ = answered([next(LOGS.glob(f"{name}*"))], typed)
    assert [asked in question.text for question in questions] == [True] * bool(asked)
    fit = fit_weibull(life_data(history).lives)
    assert (fit.shape.value, fit.scale.value) == pytest.approx((shape, scale), rel=0.025)


def test_running_totals_with_a_tie_are_not_taken_for_lives():
    assert "kind=log" in refused(read_history, [next(LOGS.glob("01*"))], LogOptions())


def test_failure_modes_are_offered_as_the_components():
    history, (question,), _ = answered([next(LOGS.glob("10*"))])
    assert "columns.component=Failure Mode" in str(question)
    owners = records_of(history).owners
    belts = [life for owner in owners if owner[1] == "belt worn" for life in owners[owner].lives]
    assert fit_weibull(belts).shape.value == pytest.approx(3.5, abs=0.1)


@pytest.mark.parametrize(
    ("name", "typed", "minutes"),
    [
        ("sap_2400.xlsx", "", 715),
        ("long_hmm.xlsx", "", 1590),
        ("long_repair.ods", "", 1590),
        ("dst_offsets.csv", "time_zone=Europe/Berlin", 40),
    ],
)
def test_a_job_over_midnight_or_a_change_of_clocks_keeps_its_duration(name, typed, minutes):
    history = read_history([LOGS / name], options_of(f"time_unit=min {typed}"))
    assert all(row.duration for row in history.rows) and not history.warnings
    assert minutes in [round(row.duration) for row in history.rows]


def test_the_boilers_export_takes_one_round_of_questions_and_the_next_none(tmp_path):
    line = load_line(BOILER / "line.yaml")
    history, (groups, late), options = answered([BOILER / "export.csv"], line=line)
    assert "235   PM02/003" in groups.text and "order 40081119" in late.text
    meanings = Counter(row.meaning for row in history.rows)
    assert meanings == {"failure": 60, "service": 174, "routine": 264, "ignored": 13}
    assert all(row.component for row in history.rows if row.meaning is Meaning.FAILURE)
    order = history.open_orders[0]
    assert (order.machine, order.component, order.order) == ("seal", "pump", "40081509")
    assert (order.trade, order.description) == ("MECH", "Seal dispenser")
    assert history.date(order.due) == datetime(2026, 7, 18)

    saved = read_answers(written(tmp_path, "answers.yaml", answers_text(options)))
    later = BOILER / "export_a_week_later.csv"
    rows = read_history([later], saved, purpose=Purpose(line)).rows
    assert [row.duration for row in rows if row.order == "40081119"] == [110]  # now corrected
    both = read_history([BOILER / "export.csv", later], saved, purpose=Purpose(line))
    assert (len(both.done), len(both.open_orders)) == (499, 1)
    novel = later.read_text("utf-8-sig").replace("PM02;002;10004103", "PM02;009;10004103", 1)
    message = refused(read_history, [written(tmp_path, "new.csv", novel)], saved, (), Purpose(line))
    assert "PM02/009" in message and "PM02/003" not in message


def test_rounds_under_a_code_that_was_named_as_preventive_are_still_asked_about():
    keys = "failure=PM01 preventive=PM02"
    history, *_ = answered([BOILER / "export.csv"], keys, line=load_line(BOILER / "line.yaml"))
    assert sum(row.is_service for row in history.rows) == 174


def jobs(*extra, header="machine,start,end,type"):
    """Return a log of one machine's failures, at uneven intervals, and some `extra` rows."""
    starts = [datetime(2025, 1, 1, 8) + timedelta(9 * n + 5 * n % 7) for n in range(12)]
    rows = [f"A,{start:%F %R},{start + timedelta(hours=2):%F %R},cm" for start in starts]
    return "\n".join([header, *rows, *extra])


def test_a_code_that_is_no_failure_renews_nothing_by_that_alone(read, tmp_path):
    days = np.random.default_rng(0).choice(90, 14, replace=False).tolist()
    dates = [f"{datetime(2025, 1, 2, 15) + timedelta(day):%F %R}" for day in days]
    text = jobs(*(f"A,{date},,Z7" for date in dates))
    assert "codes=z7:ignored" in refused(read, text, "failure=cm")
    version_1 = read_answers(written(tmp_path, "answers.yaml", "version: 1\nfailure: [cm]"))
    history = read_history([tmp_path / "log.csv"], version_1)
    assert sum(row.is_service for row in history.rows) == 14


@pytest.mark.parametrize(
    "row",
    [
        "A,soon,never,inspection,Z9",
        "A,31.13.2025,,cm,cancelled",
        "Compressor,soon,,Z1,Z9",
        ",2025-02-03 10:00,,Z1,done",
        "A,2025-02-03 10:00,,Z1,open",
    ],
)
def test_a_row_that_will_be_skipped_is_never_in_the_way(row, read):
    line = parse_line({"time_unit": "h", "stations": [{"name": "A", "time": 1}]})
    text = jobs(header="machine,start,end,type,status").replace(",cm", ",cm,done")
    assert life_data(read(f"{text}\n{row}", line=line)) == life_data(read(text))


@pytest.mark.parametrize(
    ("rows", "is_down"),
    [
        ("A,2025-05-01 08:00,,cm,REL", True),
        ("A,2025-05-01 08:00,,cm,TECO", False),
        ("A,2025-06-01 08:00,,cm,REL", False),  # it is planned for later
        ("A,2025-02-01 08:00,,cm,REL", False),  # the machine has failed again since
    ],
)
def test_an_open_breakdown_that_has_begun_means_that_the_machine_is_down(rows, is_down, read):
    text = jobs(header="machine,start,end,type,status").replace(",cm", ",cm,TECO")
    history = read(f"{text}\n{rows}", list_from=datetime(2025, 5, 2))
    again = read(history_text(history), list_from=datetime(2025, 5, 2))
    assert history.rows[-1].is_down == again.rows[-1].is_down == is_down
    assert len(history.open_orders) == len(again.open_orders) == rows.count("REL")


def test_a_later_export_finishes_an_open_order_and_a_history_keeps_its_corrections(read, tmp_path):
    header = "order,machine,start,type,status\n1,A,2025-01-01,cm,done\n2,A,2025-02-01,pm,done\n"
    corrected = history_text(read(f"{header}3,A,2025-03-01,pm,open")).replace(
        "service", "routine", 1
    )
    old = written(tmp_path, "history.csv", corrected)
    new = written(tmp_path, "new.csv", f"{header}3,A,2025-03-04,pm,done")
    history = read_history([new, old], LogOptions())
    done = sorted((row.order, row.meaning) for row in history.done)
    assert (
        done == [("1", "failure"), ("2", "routine"), ("3", "service")] and not history.open_orders
    )


@pytest.mark.parametrize(
    "name",
    [
        "tables/01_counts.csv",
        "tables/14_intervals.csv",
        "exports/09_meter_replaced.csv",
        "exports/10_split_stop.csv",
        "exports/sap_german.csv",
        "logs/05_one_order_for_several_machines.csv",
    ],
)
def test_a_history_of_any_kind_comes_back_as_it_was_written(name, read):
    history = read_history([REFERENCE / name], LogOptions())
    text = history_text(history)
    again = read(text, "columns.time=Süre units.time=1000h codes=failure:service")
    assert len(text.splitlines()) == 1 + len(history.rows)
    assert np.array(life_data(again).lives) == pytest.approx(np.array(life_data(history).lives))
    assert life_data(again).repairs == pytest.approx(life_data(history).repairs)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (",failure,", ",broke,", "row 2: meaning: found 'broke'. Write one of: failure"),
        ("2025-01-01 08:00", "", "row 2: start: found an empty cell. Fill it in"),
        (",2,1\r", ",2,2\r", "Upgrade assembly-sim"),
        ("start,", "begin,", "needs a column `start`"),
    ],
)
def test_a_wrong_history_is_refused_with_the_cause(old, new, cause, read):
    assert cause in refused(read, history_text(read(jobs())).replace(old, new, 1))


def test_users_text_stays_text_and_a_corrected_history_is_never_overwritten(tmp_path, monkeypatch):
    monkeypatch.setattr("assembly_sim.reports.pages.page.get_plotlyjs", str)
    log, out = tmp_path / "log.csv", tmp_path / "out"
    with log.open("w", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(jobs().replace("A,", "-A1,").splitlines())
        texts = ["description", *AWKWARD_NAMES, *["</script><b>[red]"] * 4]
        csv.writer(file).writerows(
            [*row, text] for row, text in zip([header, *rows], texts, strict=True)
        )
    assert command("fit", f"log={log}", f"out={out}") == 0
    page, saved = (out / "fit.html").read_text("utf-8"), (out / "history.csv").read_bytes()
    assert b",'=SUM(A1)," in saved and b"\n'-A1," in saved and "<b>[red]" not in page
    assert (
        page.index("How the export was read") < page.index("row 13: failure") < page.index("shape")
    )
    again = read_history([out / "history.csv"], LogOptions()).rows
    assert [row.text for row in again] == texts[1:] and again[0].machine == "-A1"

    corrected = saved.replace(b",failure,", b",service,", 2)
    (out / "history.csv").write_bytes(corrected)
    for source, failures in ((out / "history.csv", 10), (log, 11)):
        assert command("fit", f"log={source}", f"out={out}") == 0
        assert read_results(out)["failures"] == failures
        assert (out / "history.csv").read_bytes() == corrected
    assert (out / "history-2.csv").read_bytes() == saved


def test_a_line_file_with_tabs_can_be_fitted(tmp_path):
    written(tmp_path, "tasks.csv", (EXAMPLES / "tasks.csv").read_bytes())
    text = (EXAMPLES / "guesses.yaml").read_text().replace("  # a guess", "\t# a guess")
    path = written(tmp_path, "l.yaml", text.replace("name: pump", "name:\tpump\tline\t"))
    line = load_line(path)
    assert line_in(LineText(path, line).text(tmp_path), path) == line and line.name == "pump\tline"


@pytest.mark.parametrize(
    "cell", ["1 day, 2:30:00", "1 days 02:30:00", "26h 30m", "PT26H30M", "26h30", "26 Std. 30 Min."]
)
def test_a_duration_may_have_days_or_terms(cell, read):
    history = read(f'date,duration\n2025-01-01,"{cell}"\n2025-02-01,0:45\n')
    assert [row.duration for row in history.rows] == [26.5, 0.75]


def test_a_failure_that_names_no_component_is_placed_by_its_text_or_asked_about(read):
    rows = ["belt,torn", "belt,torn", "motor,hot", ",hot", "-,two belts gone", ",noise"]
    dated = (f"A,2025-0{month}-01,cm,{row}" for month, row in enumerate(rows, 1))
    text = "\n".join(["machine,date,type,component,description", *dated])
    assert "1     cm/no component" in refused(read, text)
    placed = read(text, '"codes=cm/no component:failure"').rows
    assert [row.component for row in placed[3:]] == ["motor", "belt", "belt"]


def test_files_whose_orders_or_dates_merely_coincide_keep_all_their_jobs(tmp_path):
    header = "order,machine,component,date,type\n"
    first = written(tmp_path, "a.csv", f"{header}1,A,belt,2025-01-06,cm\n2,A,belt,2025-01-20,pm")
    second = written(tmp_path, "b.csv", f"{header}1,A,belt,2025-02-03,cm\n7,A,motor,2025-01-20,pm")
    assert len(read_history([first, second], LogOptions()).done) == 4


def test_an_activity_that_is_far_more_frequent_than_the_services_is_asked_about(read):
    days = [f"A,{datetime(2025, 1, 6) + timedelta(weeks=week):%F}" for week in range(30)]
    rows = [f"{day},pm,{'07' if week % 6 else '02'}" for week, day in enumerate(days)]
    assert "codes=pm/07:routine" in refused(read, "\n".join(["machine,date,type,activity", *rows]))
