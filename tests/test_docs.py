"""The manual's commands and links. The tutorial and the Python examples have tests of their own."""

import ast
import re
import shlex
import shutil
import tomllib

import pytest
from inputs import EXAMPLES, ROOT
from runs import command, read_results, skip_reports

from assembly_sim.policies.features import meanings
from assembly_sim.support.screen import argument

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SCORING = ["tuning.effort=0.02", "eval.replications=2", "eval.warmup=0", "eval.horizon=100"]
QUICK = {
    "train": [
        *SCORING,
        "train.steps=200",
        "learner.lines=16",
        "learner.batch_size=16",
        "train.evaluations=1",
    ],
    "evaluate": SCORING,
    "gradcheck": ["entries=1"],
    "solve": ["line.station_defaults.buffer=0"],
}


def commands_in(*names):
    """Those in `sh` blocks. A `text` block stands for the reader's own files."""
    texts = (page.read_text(encoding="utf-8") for page in PAGES if page.name in names)
    blocks = re.findall(r"(?s)```sh\n(.*?)```", "\n".join(texts))
    return re.findall(r"(?m)^(?:python -m assembly_sim\.|assembly-sim )(.*)$", "".join(blocks))


@pytest.mark.parametrize("written", commands_in("README.md", "agents.md", "evaluate.md"))
def test_a_documented_command_runs(written, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    skip_reports(monkeypatch)
    name, *arguments = shlex.split(written)
    assert command(name, *arguments, *QUICK[name]) == 0
    (folder,) = (tmp_path / "outputs").iterdir()
    assert read_results(folder).keys() & {"policies", "optimum", "passed"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        if anchor.startswith(":"):  # on the web
            continue
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def shell_hazards(text):
    """Arguments that zsh takes for a pattern, or that cmd.exe would leave in their quotes."""
    unquoted = re.sub(r'"[^"\n]*"', "", text)
    return re.findall(r"(?<![^\s`])(?:'[\w.]+=\S*|[\w.]+=[\w./-]*[\[{*]\S*)", unquoted)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_commands_suit_every_shell(page):
    text = re.sub(r"(?s)```(python|yaml|mermaid)\n.*?```", "", page.read_text(encoding="utf-8"))
    in_python = ("options=", "settings=", "rules=")
    assert not [one for one in shell_hazards(text) if not one.startswith(in_python)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_commands_suit_powershell(page):
    """Windows PowerShell has no `&&`, and sets no variable before a command."""
    text = page.read_text(encoding="utf-8")
    typed = "".join(re.findall(r"(?s)```(?:sh|text|powershell)\n(.*?)```", text))
    assert not re.findall(r"(?m)&&|\\$|^[A-Z_]+=\S+ ", typed)


def test_the_hints_suit_every_shell():
    for file in (ROOT / "assembly_sim").rglob("*.py"):
        nodes = ast.walk(ast.parse(file.read_bytes()))
        texts = (one.value for one in nodes if isinstance(one, ast.Constant))
        sentences = [text for text in texts if isinstance(text, str) and " " in text]
        assert not [found for text in sentences for found in shell_hazards(text)], file
    assert shell_hazards("as in a.b=[1,2] or 'c={d: 1}'") == ["a.b=[1,2]", "'c={d:"]
    assert argument("run", "my runs/a") == '"run=my runs/a"'
    assert shlex.split(argument("run", "$x `y`")) == ["run=$x `y`"]


def test_the_page_of_features_is_up_to_date():
    assert (ROOT / "docs" / "features.md").read_text(encoding="utf-8") == meanings.page()


def test_the_architecture_page_shows_every_package_in_its_layer():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8").split("\n## ")[0]
    shown = [re.findall(r"`([\w.]+)`", row) for row in re.findall(r"(?m)^\| (`.*?) \|", page)]
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    layers = settings["tool"]["importlinter"]["contracts"][0]["layers"]
    assert shown[:-1] == [layer.split(" | ") for layer in layers]
    present = {path.stem for path in (ROOT / "assembly_sim").iterdir()} | {"agents", "conf"}
    assert {name.split(".")[0] for row in shown for name in row} == present - {
        "__init__",
        "__pycache__",
        "py",
    }
