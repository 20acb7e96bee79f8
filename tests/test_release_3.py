"""What users stored with release 3 keeps working. See released/README.md."""

import csv
import hashlib
import json
from pathlib import Path

import pytest
import release_2
import release_3
import yaml
from release_3 import RELEASE, recorded
from runs import command, read_results, skip_reports
from test_release_1 import assert_holds

import assembly_sim
from assembly_sim.io.lines.line_file import load_line
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.training.loop import Trainer


@pytest.fixture(autouse=True)
def among_the_stored_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(release_3.unpacked(tmp_path))


def test_the_stored_files_are_as_they_were_recorded():
    rows = (RELEASE.parent / "3.sha256").read_text().splitlines()
    files = {f"3/{file.name}": file.read_bytes() for file in RELEASE.iterdir()}
    found = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    assert found == dict(row.split()[::-1] for row in rows)


@pytest.mark.parametrize(
    ("folder", "writer"),
    [("fitted", "fit"), ("plant", "train"), ("list", "schedule"), ("killed", "schedule")],
)
def test_a_folder_opens_whole_and_belongs_to_its_command(folder, writer):
    assert RunFolder(folder).command == writer
    stored = json.loads(Path(folder, "results.json").read_bytes())
    del stored["format"]
    assert_holds(read_results(folder), stored)


def test_a_fitted_line_means_what_it_did():
    fitted = load_line("fitted/line.yaml")
    assert fitted == load_line("plant/line.yaml") == assembly_sim.load_policy("plant").line
    spelled_out = yaml.safe_load(Path("plant/line.yaml").read_bytes())
    assert_holds(fitted.model_dump(mode="json"), spelled_out)


def test_stored_agents_and_rules_earn_what_they_did():
    assert release_3.profits(Path("plant")) == {
        name: pytest.approx(then) for name, then in recorded()["profits"].items()
    }


def test_stored_states_get_the_same_advice():
    for case, then in recorded()["advice"].items():
        assert_holds(release_2.advice(Path("plant"), *case.split()), then)


def test_a_finished_run_gets_its_report_again():
    results = Path("plant/results.json").read_bytes()
    assert command("report", "run=plant", "out=reported") == 0
    assert "priced+cover" in Path("plant/report.html").read_text("utf-8")
    assert Path("plant/results.json").read_bytes() == results
    with Path("plant/changes.csv").open(encoding="utf-8-sig") as file:
        worths = [float(row["worth_a_year"]) for row in csv.DictReader(file)]
    assert sum(worths) == pytest.approx(json.loads(results)["money_a_year"]["mean"])


def test_a_stopped_run_goes_on_and_finishes(monkeypatch):
    take_step, decisions_before = Trainer.take_step, []

    def watched(trainer):
        decisions_before.append(trainer.decisions)
        take_step(trainer)

    monkeypatch.setattr(Trainer, "take_step", watched)
    skip_reports(monkeypatch)
    assert command("train", "resume=stopped", "out=stopped") == 0
    assert decisions_before[0] == 192
    assert read_results("stopped")["training"]["decisions"] >= 600


def test_an_answers_file_reads_its_export():
    keys = {"log": "typed/export.csv", "answers": "fitted/answers.yaml", "progress": False}
    now, then = assembly_sim.fit_line("again", **keys), read_results("fitted")
    assert now["failures"] == pytest.approx(then["failures"], abs=1)  # two of its jobs overlap


def test_a_list_is_reviewed_by_the_next_and_hands_on_its_ids():
    keys = {"log": "typed/export.csv", "answers": "fitted/answers.yaml", "previous": "list"}
    now = assembly_sim.schedule_jobs(
        "plant", "next", from_="2025-04-28", days=28, futures=10, progress=False, **keys
    )
    then = read_results("list")
    first_job = then["jobs"][0]
    assert [(job["id"], job["outcome"]) for job in now["review"]["jobs"]] == [
        (first_job["id"], "missed")
    ]
    assert first_job["id"] in {job["id"] for job in now["jobs"]}
    assert now["sequence"] > then["sequence"]
