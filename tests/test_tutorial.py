"""The tutorial's commands run, and print what the page says."""

import re
import shlex
import shutil

import pytest
from inputs import EXAMPLES, ROOT, written
from runs import command, read_results

from assembly_sim.io.lines.line_file import load_line
from assembly_sim.model import spec
from assembly_sim.sim.engines import budget

QUICK = (
    "train.steps=200 learner.lines=16 tuning.effort=0.02 eval.replications=4 eval.horizon=806400"
)
QUICK += " eval.warmup=0 train.evaluations=1"


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_tutorial_leads_from_a_spreadsheet_to_a_policy(tmp_path, monkeypatch, capsys):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("assembly_sim.reports.analysis.what_if.FACTORS", ())
    monkeypatch.setattr(budget, "PARAMETER_DRAW", budget.Budget(5e-4, 2, 8))
    monkeypatch.setattr("assembly_sim.training.validation.VALIDATION", budget.Budget(0.3, 16, 192))
    monkeypatch.setenv("COLUMNS", "120")
    for typed in blocks("tutorial.md", "sh"):
        _, name, *arguments = shlex.split(typed)
        brief = {"train": QUICK, "schedule": "futures=10"}.get(name, "")
        assert command(name, *arguments, *brief.split()) == 0
    printed = capsys.readouterr().out
    of_balance, of_fit, *_ = blocks("tutorial.md", "console")
    how_the_export_was_read = of_fit.split("\n\n")[0]
    for shown in (of_balance + how_the_export_was_read).splitlines():  # which owe nothing to chance
        assert shown in printed
    files = "".join(path.read_text() for path in EXAMPLES.glob("*.*"))
    for shown in blocks("tutorial.md", "(?:text|yaml)"):
        assert shown in files

    starter = "line_file=outputs/pump-balance/line.yaml", "hydra.run.dir=outputs/start"
    assert command("fit", "log=examples/log.csv", *starter) == 0
    wear = load_line("outputs/start/line.yaml").stations[0].wear
    alone = read_results("outputs/start")["stations"]["S1"]
    assert 2 < wear.shape < alone["shape"] and wear.scale == pytest.approx(alone["scale"], 0.1)

    assert {"money_a_year", "log_check"} <= read_results("outputs/pump").keys()
    jobs = read_results("outputs/pump-month")["jobs"]
    assert jobs[0]["start"].startswith("2025-04-2")
    assert [job["text"] for job in jobs if job["job"] == "routine"] == ["light curtain test"]
    assert [job["machine"] for job in jobs if job["required"]] == ["S3"]
    assert "If neighbours took turns" in printed


def test_the_reference_has_every_key_and_an_example_that_loads(tmp_path):
    (example,) = blocks("line-file.md", "yaml")
    assert load_line(written(tmp_path, "l.yaml", example)).stations[0].wear.life == 1200
    page = "".join(
        (ROOT / "docs" / name).read_text("utf-8") for name in ("line-file.md", "plant.md")
    )
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    parts = spec.Line.model_json_schema()["$defs"].values()
    assert {
        *spec.Line.model_fields,
        *(key for one in parts for key in one["properties"]),
    } <= documented
