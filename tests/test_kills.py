"""Wherever a command is killed, the next one runs, and loses no file of the user's."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import release_1
import release_3
from inputs import EXAMPLES, refused, written
from runs import QUICK_ARGUMENTS, command, signal_at, skip_reports

from assembly_sim.io.output import write_text
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.ownership import outputs_in
from assembly_sim.support.errors import InputError

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and hard links")

MINE = b"the user's own work"
SOLVE = ["line.station_defaults.buffer=0", "line.station_defaults.wear.levels=2"]
SCHEDULE = [
    "run=plant",
    "log=typed/export.csv",
    "answers=fitted/answers.yaml",
    "from=2025-04-21",
    "futures=10",
]
EVALUATE = ["line=markov3", "policy=run_to_failure", "eval.replications=2", "eval.horizon=50"]
RUNS = {
    "train": ("train", *QUICK_ARGUMENTS),
    "evaluate": ("evaluate", *EVALUATE),
    "schedule": ("schedule", *SCHEDULE),
    "fit": ("fit", f"log={EXAMPLES / 'log.csv'}"),
    "balance": ("balance", f"tasks={EXAMPLES / 'tasks.csv'}", "stations=2", "effort=0.1"),
    "solve": ("solve", *SOLVE),
    "recommend": ("recommend", "run=plant", "state=plant/example_state.yaml"),
    "report": ("report", "run=plant"),
    "sweep": ("solve", "-m", *SOLVE),
}
WRITTEN_BY_OTHERS = ("tensorboard/*", "multirun.yaml", "*/job.json")


@pytest.fixture(autouse=True)
def among_stored_folders(tmp_path, monkeypatch):
    """Work beside the folders of release 3, without waiting for the disk."""
    monkeypatch.chdir(release_3.unpacked(tmp_path))
    monkeypatch.setattr(os, "fsync", lambda _: None)


def files_in(folder):
    """Return the content of each file that a user would see, by its name within the folder."""
    names = (file.relative_to(folder) for file in sorted(folder.rglob("*")) if file.is_file())
    shown = (name for name in names if not any(part.startswith(".") for part in name.parts))
    return {name.as_posix(): (folder / name).read_bytes() for name in shown}


def left_by_kills(folder, work):
    """Do the work, and return a copy of the folder from before each renaming and each deletion."""
    copies = []

    def copying_first(change):
        def changed(path, *more, **options):
            if os.path.lexists(path) and Path(path).resolve().is_relative_to(folder.resolve()):
                copies.append(shutil.copytree(folder, Path("kills", str(len(copies)))))
            return change(path, *more, **options)

        return changed

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "replace", copying_first(os.replace))
        patch.setattr(os, "unlink", copying_first(os.unlink))
        work()
    assert len(copies) >= 4
    return copies


def replace_the_run(folder, name, outputs):
    """Do to the folder the most that a new run of the command does."""
    with RunFolder(folder).claimed(name) as claimed:
        claimed.clear()
        for output in outputs:
            write_text(folder / output, "new")


def assert_safe(killed, name, outputs):
    """Try the next run with each output changed or added in turn, and then with none."""
    for output in outputs:
        folder = shutil.copytree(killed, Path("trial"), copy_function=os.link)
        (folder / output).parent.mkdir(exist_ok=True)
        (folder / output).unlink(missing_ok=True)
        (folder / output).write_bytes(MINE)
        with suppress(InputError):
            replace_the_run(folder, name, outputs)
        if any(Path(output).match(pattern) for pattern in WRITTEN_BY_OTHERS):
            assert MINE in files_in(folder).values(), (killed, output)
        else:
            assert (folder / output).read_bytes() == MINE, (killed, output)
        shutil.rmtree(folder)
    replace_the_run(shutil.copytree(killed, killed.with_suffix(".untouched")), name, outputs)


@pytest.mark.parametrize("name", RUNS)
def test_a_kill_at_any_write_costs_no_file_and_stops_no_run(name, monkeypatch):
    if name == "train":  # evaluate writes the same report
        skip_reports(monkeypatch)
    folder = Path("run")

    def run(out=folder):
        assert command(*RUNS[name], f"out={out}") == 0

    run()
    replace_the_run(folder, name, outputs_in(folder, name))  # so that every file is to differ
    kills = left_by_kills(folder, run)
    outputs = outputs_in(folder, name)
    for killed in kills:
        assert_safe(killed, name, outputs)
    run(kills[-2])
    assert not list(kills[-2].glob("*.draft"))


def test_a_kill_at_any_write_of_a_resumed_run_leaves_one_that_goes_on(monkeypatch):
    skip_reports(monkeypatch)
    signal_at(monkeypatch, 12)
    assert command("train", *QUICK_ARGUMENTS, "out=run") == 130
    kills = left_by_kills(Path("run"), lambda: command("train", "resume=run", "out=run"))
    outputs = [*outputs_in(Path("run"), "train"), "resume.pt"]
    for killed in kills:
        assert_safe(killed, "train", outputs)
    killed = next(folder for folder in kills if (folder / "policy.pt").exists())
    policy = written(killed, "policy.pt", MINE)
    assert command("train", f"resume={killed}", f"out={killed}") == 2
    assert policy.rename("mine").read_bytes() == MINE
    assert command("train", f"resume={killed}", f"out={killed}") == 0


def test_a_file_that_the_user_adds_among_the_remedies_stays():
    def improve():
        replace_the_run(Path("run"), "improve", ["remedies/01_crew.yaml", "results.json"])

    improve()
    for killed in left_by_kills(Path("run"), improve):
        mine = written(killed, "remedies/mine.yaml", MINE)
        replace_the_run(killed, "improve", ["remedies/01_buffer.yaml"])
        assert mine.read_bytes() == MINE and not (killed / "remedies/01_crew.yaml").exists()


@pytest.mark.parametrize("signal_name", ["SIGHUP", "SIGKILL"])
def test_an_edit_after_a_real_kill_is_refused_as_without_one(signal_name, capsys):
    number = signal.Signals[signal_name]
    program = (
        "import os, signal\n"
        "from assembly_sim.io.runs.folder import RunFolder\n"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
        "with RunFolder('list').claimed('schedule'):\n"
        f"    os.kill(os.getpid(), {int(number)})\n"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == -number
    original = Path("list/schedule.csv").read_bytes()
    edited = written(Path("list"), "schedule.csv", MINE)
    assert command("schedule", *SCHEDULE, "out=list") == 2 and edited.read_bytes() == MINE
    assert "schedule.csv: schedule would overwrite it" in capsys.readouterr().err
    edited.write_bytes(original)
    assert command("schedule", *SCHEDULE, "out=list") == 0


def test_a_file_is_on_record_and_on_the_disk_before_it_takes_its_place(monkeypatch):
    steps, replace = [], os.replace

    def noted(draft, path):
        assert steps[-1] == draft.stat().st_ino
        steps.append(path.name)
        replace(draft, path)

    with RunFolder("run").claimed("solve") as folder:
        monkeypatch.setattr(os, "fsync", lambda file: steps.append(os.fstat(file).st_ino))
        monkeypatch.setattr(os, "replace", noted)
        folder.write_results({})
    flush_folder, flush_results = folder.path.stat().st_ino, folder.results_file.stat().st_ino
    assert steps[1:6] == [".run.json", flush_folder, flush_results, "results.json", flush_folder]


def test_a_file_that_is_edited_while_the_command_runs_stays():
    with RunFolder("list").claimed("schedule") as folder:
        written(folder.path, "schedule.ics", MINE)
        before = files_in(folder.path)
        assert "schedule.ics: the run would overwrite it" in refused(folder.clear)
        assert "Move it away" in refused(write_text, folder / "schedule.ics", "new")
    assert files_in(folder.path) == before


def test_report_leaves_an_edited_page_alone():
    page = written(Path("plant"), "report.html", MINE)
    assert command("report", "run=plant", "out=reported") == 2 and page.read_bytes() == MINE


def test_results_of_the_users_own_do_not_cost_a_stopped_run_its_checkpoint():
    written(Path("stopped"), "results.json", MINE)
    assert command("train", "resume=stopped", "out=stopped") == 2
    assert Path("stopped/resume.pt").exists()


def test_what_a_killed_release_3_left_is_copied_before_it_is_replaced(capsys):
    written(Path("killed"), "schedule.csv", MINE)
    assert command("schedule", *SCHEDULE, "out=killed") == 0
    assert f"Copies are in {Path('killed/kept').resolve()}" in capsys.readouterr().err
    kept = files_in(Path("killed/kept"))
    assert kept["schedule-1.csv"] == MINE
    assert command("schedule", *SCHEDULE, "out=killed") == 0
    assert files_in(Path("killed/kept")) == kept


def test_a_training_run_that_release_3_left_killed_goes_on(monkeypatch):
    record = {"format": 1, "command": "train", "written": {}, "writing": True, "foreign": []}
    written(Path("stopped"), ".run.json", json.dumps(record))
    written(Path("stopped"), "replications.csv", MINE)
    skip_reports(monkeypatch)
    assert command("train", "resume=stopped", "out=stopped") == 0
    assert Path("stopped/kept/replications-1.csv").read_bytes() == MINE


def test_a_file_that_release_3_knew_for_the_users_is_still_refused():
    record = json.loads(Path("killed/.run.json").read_bytes()) | {"foreign": ["schedule.csv"]}
    written(Path("killed"), ".run.json", json.dumps(record))
    assert "schedule.csv" in refused(replace_the_run, Path("killed"), "schedule", [])


def test_a_folder_of_release_1_is_copied_before_it_is_replaced(tmp_path):
    folder = release_1.unpacked("solved", tmp_path)
    written(folder, "policy.csv", MINE)
    assert command("solve", *SOLVE, f"out={folder}") == 0
    assert (folder / "kept/policy-1.csv").read_bytes() == MINE
