"""The Hydra door: paths as typed, short errors, separate folders, names that stay text."""

import csv
import html
import json

import pytest
from hydra import compose, initialize_config_module
from hydra.core.override_parser.overrides_parser import OverridesParser
from inputs import AWKWARD_NAMES, EXAMPLES, python, refused, written
from omegaconf import OmegaConf
from runs import command, read_results, write_results

from assembly_sim import balance_line
from assembly_sim.cli.app import chosen_line, validated
from assembly_sim.cli.arguments import for_hydra
from assembly_sim.cli.usage import usage
from assembly_sim.io.lines.line_file import load_line
from assembly_sim.io.tables.writing import write_csv
from assembly_sim.support.defaults import composed
from assembly_sim.support.settings import Settings


class Inner(Settings):
    lr: float


class Outer(Settings):
    train: Inner


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ASSEMBLY_SIM_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize(
    "path",
    ["a b,c [1] (2).csv", "${x}/Größe=1", r"C:\dir\${x}\it's", "dir\\", "007", "true", "a:b#c"],
)
def test_a_path_reaches_the_command_as_typed(path):
    typed = [f"{key}={path}" for key in ("line_file", "start_from")]
    for override in OverridesParser.create().parse_overrides(for_hydra(typed)):
        assert OmegaConf.create({"path": override.value()}).path == path


def test_the_output_folder_is_taken_as_typed_and_needs_a_name(tmp_path, capsys):
    (tasks := tmp_path / "tasks.csv").write_text("task,time,after\na,1,\nb,1,a")
    assert command("balance", f"tasks={tasks}", "stations=2", f"out={tmp_path}/${{x}}") == 0
    assert (tmp_path / "${x}" / "results.json").exists()
    assert command("balance", f"tasks={tasks}", "stations=2", "out=") == 2
    assert "out: names no folder" in capsys.readouterr().err


def test_a_config_is_validated_by_key():
    config = OmegaConf.create({"train": {"lr": float("nan")}, "trian": 1, "line_file": None})
    message = refused(validated, Outer, config)
    assert "train.lr: must be a finite number" in message
    assert "trian: unknown key. Did you mean 'train'?" in message
    assert validated(Outer, {"train": {"lr": 0.5}}).train.lr == 0.5


def test_a_users_line_file_is_not_interpolated(tmp_path):
    path = written(tmp_path, "l.yaml", "name: ${oc.env:HOME}\nstations: [{time: 1}]")
    assert chosen_line(OmegaConf.create({"line_file": str(path)})).name == "${oc.env:HOME}"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("balance station=3", "station: unknown key. Did you mean 'stations'?"),
        ("balance tasks=gone.csv stations=2", "gone.csv: cannot be read"),
        ("train line=gearmoter", "unknown line 'gearmoter'"),
        ("train line_file=l.yaml line.crews=2", "line.crews=2 applies to built-in lines"),
        ("train line_file=l.yaml", "l.yaml, line 1: crewz: unknown key"),
    ],
)
def test_bad_input_is_one_short_message_before_torch_is_imported(command, cause, tmp_path):
    written(tmp_path, "l.yaml", "crewz: 1\nstations: [{time: 1}]")
    done = python(tmp_path, "-X", "importtime", "-m", *f"assembly_sim.{command}".split())
    lines = done.stderr.splitlines()
    (message,) = [line for line in lines if not line.startswith("import time:")]
    assert done.returncode == 2 and message.startswith(f"Error: {cause}")
    assert "torch" not in {line.split()[-1] for line in lines}


def test_a_sweep_runs_every_job_under_outputs_even_if_one_is_wrong(tmp_path):
    name = "a, b [1] ${x} Größe.csv"
    written(tmp_path, name, (EXAMPLES / "tasks.csv").read_bytes())
    done = python(tmp_path, "-m", "assembly_sim.balance", "-m", f"tasks={name}", "stations=0,1")
    assert done.returncode == 2 and "Traceback" not in done.stderr
    (results,) = tmp_path.glob("outputs/*_balance_sweep_*/1/results.json")
    assert read_results(results.parent)["cycle_time"] == 16


def test_help_shows_keys_with_their_comments_and_the_groups():
    text = usage("train")
    assert "line_file: null" in text and "# fast or simpy" in text and "defaults:" not in text
    assert "agent=both|maintenance|reassignment  (default: both)" in text


@pytest.mark.parametrize(
    "name, chosen",
    [
        ("train", {}),
        ("train", {"learner": "classic", "agent": "maintenance"}),
        ("train", {"learner": "reinforce", "line": "pumps"}),
        ("evaluate", {"policy": "opportunistic"}),
        ("fit", {}),
    ],
)
def test_defaults_are_composed_as_hydra_composes_them(name, chosen):
    with initialize_config_module("assembly_sim.conf", version_base="1.3"):
        config = compose(name, [f"{group}={option}" for group, option in chosen.items()])
    assert composed(name, chosen) == OmegaConf.to_container(config)


def test_results_are_strict_json_with_a_format(tmp_path):
    write_results(tmp_path, {"name": "Größe", "gain": [float("nan")]})
    path = tmp_path / "results.json"
    assert json.loads(path.read_bytes()) == {"format": 1, "name": "Größe", "gain": [None]}
    written(tmp_path, "results.json", '{"format": 2}')
    assert "Upgrade" in refused(read_results, tmp_path)
    assert "finished run" in refused(read_results, tmp_path / "gone")


def assert_names_are_text(page, printed):
    body = page.read_text(encoding="utf-8").partition("<body>")[2]
    assert "</script><b>" not in body
    for name in AWKWARD_NAMES:
        assert html.escape(name) in body and name in printed


def test_balance_keeps_names_as_text_and_starts_a_line_at_its_balance(tmp_path, capsys):
    rows = [{"task": name, "time a": 1, "time b": 2, "after": ""} for name in AWKWARD_NAMES]
    write_csv(tmp_path / "t.csv", rows)
    keys = f"tasks={tmp_path / 't.csv'}", "stations=4", "effort=1", f"out={tmp_path}"
    assert command("balance", *keys) == 0 and read_results(tmp_path)["cycle_time"] == 4
    assert_names_are_text(tmp_path / "balance.html", capsys.readouterr().out)
    with (tmp_path / "assignment.csv").open(encoding="utf-8-sig") as file:
        assert not any(row["task"].startswith("=") for row in csv.DictReader(file))
    line, found = load_line(tmp_path / "line.yaml"), read_results(tmp_path)["models"]
    assert [task.name for task in line.tasks] == AWKWARD_NAMES
    assert {task.name: task.station for task in line.tasks} == found["b"]["assignment"]


def test_balance_never_overwrites_an_edited_line_file(tmp_path):
    written(tmp_path, "line.yaml", "# my own")
    balance_line(EXAMPLES / "tasks.csv", tmp_path, stations=2, effort=1)
    assert (tmp_path / "line.yaml").read_text() == "# my own"
    assert len(load_line(tmp_path / "line-2.yaml").stations) == 2


def test_fit_keeps_names_as_text_and_its_yaml_fits_a_line(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    rows = [{"station": n, "life": t, "event": "x"} for n in AWKWARD_NAMES for t in (7, 5, 9)]
    write_csv(tmp_path / "log.csv", rows)
    log = str(tmp_path / "log.csv")
    assert command("fit", f"log={log}", "failure=[x,y]", f"out={tmp_path}") == 0
    assert_names_are_text(tmp_path / "fit.html", capsys.readouterr().out)
    line = load_line(tmp_path / "line.yaml")
    fits = read_results(tmp_path)["stations"]
    assert {station.name for station in line.stations} == set(fits) == set(AWKWARD_NAMES)
    assert line.stations[0].wear.mean_life == pytest.approx(7, rel=0.2)


def test_the_console_script_runs_a_command_into_the_folder_that_out_names(tmp_path):
    tasks = tmp_path / "tasks.csv"
    tasks.write_text("task,time,after\na,2,\nb,1,a\nc,1,b\n")
    done = python(
        tmp_path, "-m", "assembly_sim", "balance", f"tasks={tasks}", "stations=2", "out=a b"
    )
    assert done.returncode == 0 and read_results(tmp_path / "a b")["cycle_time"] == 2
    wrong = python(tmp_path, "-m", "assembly_sim", "trian")
    assert wrong.returncode == 2 and "'train'" in wrong.stderr
