"""Tables as plants export them: each is read right, or the question leads to the right answer."""

import re
import shlex
import zipfile
from datetime import datetime, timedelta

import numpy as np
import pytest
from inputs import ROOT, refused, written
from runs import command, read_results
from test_task_files import tasks_in, workbook

from assembly_sim.calibration.lives.ages import Life
from assembly_sim.calibration.lives.records import LifeData, records_of
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.calibration.logs.reader import read_history
from assembly_sim.calibration.logs.vocabulary import SPELLINGS
from assembly_sim.io.lines.line_file import load_line
from assembly_sim.io.tables.titles import TITLES
from assembly_sim.io.text import read_text

TABLES = ROOT / "tests/reference/tables"


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """The results of a command, or else its error."""
    monkeypatch.setattr("assembly_sim.reports.pages.page.get_plotlyjs", str)

    def run(name, *arguments):
        status = command(name, *arguments, f"hydra.run.dir={tmp_path / 'run'}")
        printed = capsys.readouterr()
        return printed.err if status else read_results(tmp_path / "run") | {"said": printed.out}

    return run


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = written(tmp_path, "log.csv", text)
        return records_of(read_history([path], LogOptions(**options)))

    return read


def table(number):
    return next(TABLES.glob(f"{number}_*"))


@pytest.mark.parametrize(
    ("number", "keys", "shape", "scale", "said"),
    [
        ("01", "", 2.6437, 2748.58, "9 of 194"),
        ("02", "", 2.5856, 115.642, "A failure is a row with: 0"),
        ("02", "columns.failed=Censoring", 2.5856, 115.642, ""),
        ("03", "", 4.4569, 580.773, "'Downtime (h)' as duration"),
        ("04", "", 3.4273, 32.7451, "mean: 11.14"),
        ("14", "", 2.5149, 426.18, "as intervals"),
        ("15", "failure=PM01", 5.9227, 1118.23, "2 row(s) skipped"),
        ("17", "", 7.1394, 58.0699, "the mean of their kind is put in: row 3, 5"),
        ("18", "", 3.3905, 1027, "Sheets not used: Assets"),
    ],
)
def test_an_export_gives_the_fit_that_was_worked_out_for_it(number, keys, shape, scale, said, run):
    results = run("fit", f"log={table(number)}", *keys.split())
    assert (results["shape"], results["scale"]) == pytest.approx((shape, scale), rel=2e-4)
    assert results["said"].startswith("Columns used") and said in results["said"]


def test_components_have_lives_of_their_own_and_yaml_that_loads(run, tmp_path):
    fits = run("fit", f"log={table('05')}")["components"]
    found = [fits[name][key] for name in ("belt", "R1/valve") for key in ("shape", "scale")]
    assert found == pytest.approx([10.3622, 1026.67, 8.2838, 1194.36], rel=1e-4)
    line = load_line(tmp_path / "run/line.yaml")
    assert [one.name for one in line.stations[0].components] == ["belt", "valve"]


@pytest.mark.parametrize(
    ("number", "keys", "cycles"),
    [
        ("06", "stations=2", [17]),
        ("07", "stations=3", [13]),
        ("08", "stations=3", [13]),
        ("08b", "stations=4", [12]),
        ("09", "stations=3", [140]),
        ("10", "stations=3", [140]),
        ("11", "stations=3 columns.task=Görev columns.time=Süre columns.after=Öncül", [140]),
        ("12", "stations=4", [130]),
        ("13", "stations=3", [115, 140]),
        ("16", "stations=3", [13]),
        ("16b", "stations=3", [13]),
        ("16", "machines=[3,1]", [31 / 3]),
    ],
)
def test_a_task_sheet_gives_the_cycle_time_that_was_worked_out_for_it(number, keys, cycles, run):
    results = run("balance", f"tasks={table(number)}", *keys.split())
    assert [one["cycle_time"] for one in results["models"].values()] == pytest.approx(cycles)
    assert results["said"].startswith("Columns used")


def test_a_workbook_that_cannot_be_read_says_how_to_save_it(tmp_path):
    assert "row 3: time: found '=B2*2'. That formula was never" in refused(tasks_in, table("20"))
    with zipfile.ZipFile(tmp_path / "strict.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", '<workbook xmlns="http://purl.oclc.org/ooxml/x"/>')
    assert "Strict Open XML" in refused(tasks_in, tmp_path / "strict.xlsx")


CHAIN = [("a", 90, ()), ("b", 30, ("a",)), ("c", 5, ("a", "b"))]


@pytest.mark.parametrize(
    "text",
    [
        "task,time (mm:ss),pred 1,pred 2\na,1:30,,\nb,0:30,a,Nil\nc,0:05,a,b\n",
        "task,time,a,b,c\na,90,0,1,1\nb,30,0,0,1\nc,5,0,0,0\n",
        "task,time,a,b,c\na,90,,,\nb,30,x,,\nc,5,x,x,\n",
        "task,Min,Mean,Max,after\na,1,90,99,\nb,2,30,98,['a']\nc,3,5,97,\"['a', 'b']\"\n",
        "task,time,after\na,90,\nb,30,a\nSubtotal,120,\nc,5,a;b\nTotal,125,\n\nChecked by:,,\n",
    ],
)
def test_precedence_and_times_in_other_forms_give_the_same_tasks(text, tmp_path):
    assert tasks_in(written(tmp_path, "tasks.csv", text)) == CHAIN


def test_a_matrix_may_have_its_own_sheet_and_a_line_file_may_name_columns_and_links(tmp_path):
    times = [["task", "time"], ["a", 90], ["b", 30], ["c", 5]]
    square = [[None, *"abc"], ["a", 0, 1, 1], ["b", 0, 0, 1], ["c", 0, 0, 0]]
    assert tasks_in(workbook(tmp_path, times=times, order=square)) == CHAIN
    written(tmp_path, "t.csv", "İş;Süre\na;90\nb;30\nc;5\n")
    written(tmp_path, "l.csv", "from,to\na,b\na,c\nb,c\n")
    text = "stations: 2\ntasks: t.csv\nlinks: l.csv\ncolumns: {task: İş, time: Süre}"
    tasks = load_line(written(tmp_path, "line.yaml", text)).tasks
    assert [(one.name, one.time, one.after) for one in tasks] == CHAIN


LIVES = "".join(f"{life},{flag}\n" for life, flag in [(41, 1), (88, 0), (57, 1), (70, 1), (95, 0)])


@pytest.mark.parametrize(
    ("text", "choice", "lives"),
    [
        (f"life,delta\n{LIVES}", "columns.failed=delta failure=1", (5, 3)),
        (f"life,\n{LIVES}", '"columns.failed=column B" failure=1', (5, 3)),
        ("life,event,failures\n5,1,2\n7,1,3\n9,0,10\n", "columns.count=failures", (15, 5)),
        (
            "start,stop,event\n0,5,1\n2,7,1\n1,9,0\n",
            "columns.entry=start columns.time=stop",
            (3, 2),
        ),
        ("start,stop\n20000,30000\n30000,40000\n50000,60000\n", "kind=intervals", (3, 3)),
        (
            "date,age\n" + "".join(f"2025-01-{d:02},{a}\n" for d, a in [(1, 7), (5, 7), (12, 8)]),
            "columns.ignore=age",
            (2, 2),
        ),
        (
            "date,back\n2025-01-01,2025-01-02\n2025-01-10,2025-01-13\n2025-01-30,2025-01-31\n",
            "columns.end=back",
            (2, 2),
        ),
        (
            "unit,start,end\nA,2025-01-01,2025-03-02\nB,2025-01-10,2025-05-13\n",
            "kind=lifetimes",
            (2, 2),
        ),
    ],
)
def test_a_doubt_is_asked_about_and_the_key_shown_settles_it(text, choice, lives, run, tmp_path):
    log = f"log={written(tmp_path, 'log.csv', text)}"
    assert choice in run("fit", log)
    results = run("fit", log, *shlex.split(choice))
    assert (results["lives"], results["failures"]) == lives


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("task,time,after,qty\na,1,,2\nb,1,a,1\n", "columns.count=qty"),
        ("task,time,after,walk time\na,1,,2\nb,1,a,3\n", '"columns.ignore=walk time"'),
        ("task,setup time,run time,after\na,1,2,\nb,1,3,a\n", '"columns.time=run time"'),
        ("task,time,after,Sucesores\n1,1,,2\n2,1,,3\n3,1,,\n", "columns.successors=Sucesores"),
        ("task,time,after,then\na,1,,b\nb,1,,\nc,1,,\n", "columns.successors=then"),
    ],
)
def test_so_it_is_in_a_task_table(text, key, run, tmp_path):
    arguments = f"tasks={written(tmp_path, 't.csv', text)}", "stations=1"
    assert key in run("balance", *arguments)
    assert run("balance", *arguments, *shlex.split(key))["cycle_time"] in (2, 3, 5)


@pytest.mark.parametrize(
    "text",
    [
        "WONUM,ASSETNUM,WORKTYPE,STATUS,ACTSTART,ACTFINISH\n"
        "1,P,PM,CLOSE,1/13/25 10:00 PM,1/14/25 1:00 AM\n2,P,CM,CAN,1/14/25 9:00 AM,\n"
        "3,P,INSP,COMP,1/15/25 6:00 AM,1/15/25 7:00 AM\n"
        "4,P,EM,COMP,1/16/25 6:00 AM,1/16/25 8:00 AM\n",
        "Equipment;Breakdown;Malfunct. start;Start Malfn (T);Malfunct.end;MalfEnd (T)\n"
        "P;;13.01.2025;22:00:00;14.01.2025;01:00:00\nP;X;16.01.2025;06:00:00;16.01.2025;08:00:00\n",
        "machine,date,start time,end time,preventive\n"
        "P,2025-01-13,22:00,01:00,1\nP,2025-01-16,06:00,08:00,0\n",
        "machine,start,end,type\nP,13 Jan 2025 23:00 CET,14 Jan 2025 03:00 UTC+02:00,pm\n"
        "P,16 Jan 2025 07:00 GMT+1,16 Jan 2025 08:00 UTC,cm\n",
    ],
)
def test_the_usual_layouts_of_a_log_give_the_same_history(text, read):
    assert read(text).owners == {("P", ""): LifeData([Life(53, True)], [2], [3])}


def test_a_life_table_counts_its_failures_and_its_suspensions(read):
    lives = read("Time,Number Failed,Suspensions\n10,2,0\n20,,5\n30,1,3\n").owners["", ""].lives
    counts = [(one.time, one.failed, one.weight) for one in sorted(lives)]
    assert counts == [(10, True, 2), (20, False, 5), (30, False, 3), (30, True, 1)]


def test_files_exported_apart_are_one_log_from_which_assets_can_be_picked(run, tmp_path):
    failures = "asset,date\nP-1,2025-01-11\nQ,2025-01-12\nP-1,2025-02-01\nP-1,2025-02-09\n"
    first = written(tmp_path, "a.csv", failures)
    second = written(tmp_path, "b.csv", "Start date,Machine\n2025-01-01,p-1\n2025-01-20,P-1\n")
    assert "planned=FILE" in run("fit", f"log=[{first},{second}]")
    results = run("fit", f"log={first}", f"planned={second}", "assets=P-*")
    assert (list(results["stations"]), results["lives"], results["failures"]) == (["P-1"], 4, 3)


def test_frequent_short_stops_are_stops_and_renew_nothing(read):
    rng, time, rows = np.random.default_rng(0), datetime(2025, 1, 1), []
    for number in range(600):
        minutes = 240 if number % 100 == 50 else rng.exponential(3)
        rows.append(f"A,{time:%Y-%m-%d %H:%M:%S},{minutes:.3f}")
        time += timedelta(minutes=minutes + rng.exponential(120))
    records = read("\n".join(["machine,start,downtime (min)", *rows]))
    history, stops = records.owners["A", ""], records.stops["A"]
    assert history.repairs == [240] * 6 and len(history.lives) == 6
    assert (stops.number, stops.mtbf, stops.mttr) == pytest.approx((594, 120, 3), rel=0.12)


def test_bytes_outside_windows_1252_are_never_guessed_at(tmp_path):
    assert read_text(written(tmp_path, "t.csv", b"\x8d\xe9\xe8")) == "\x8déè"


def test_the_manual_lists_every_known_title_and_word():
    page = (ROOT / "docs/history.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"(?m)^\| (.+?) \| (.+) \|$", page.split("## Known titles")[1]))
    known = TITLES | {event.value: text for event, text in SPELLINGS.items()}
    assert {role: text for role, text in listed.items() if role[0].islower()} == known
