"""Runs the commands of docs/tutorial.md, and shows under each what it printed."""

import os
import re
import shlex
import shutil
from pathlib import Path
from unittest.mock import patch

from measuring import FOLDER, Measurement, run_command
from pages import ROOT

HOME = FOLDER / "tutorial"
SENTENCES = {
    "balance": ("Cycle time", "If neighbours"),
    "fit": ("Orders that are not done", "Read ", "A failure is", "A service is"),
    "train": (
        "Change ",
        "Under today's practice",
        "Let neighbours",
        r"The agents earn \S+ \w+ than",
    ),
    "schedule": ("Mon ",),
}
"""The beginnings of the sentences that the page shows, beside the tables and the warnings."""
TABLE_ROW = r" [\w(]| {6,}\w"
"""A row starts one space in, and the rest of a wrapped cell starts at its column."""


def run_all() -> dict[str, Path]:
    """Run the page's commands in order, on one core, and return the folder of each."""
    shutil.copytree(ROOT / "examples", HOME / "examples", dirs_exist_ok=True)
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    folders = {}
    for typed in re.findall(r"```sh\n(.*)\n```", page):
        _, command, *arguments, out = shlex.split(typed)
        folders[command] = HOME / out.removeprefix("out=")
        arguments += ["threads=1"] if command == "train" else []
        with patch.dict(os.environ, COLUMNS="120"):
            run_command(command, folders[command], *arguments, whole=True, cwd=HOME)
    return folders


def shortened_output(command: str, folder: Path) -> str:
    """Return the tables, warnings and chosen sentences, with blank lines between paragraphs."""
    printed = (folder / "stdout.txt").read_text(encoding="utf-8")
    if missing := [one for one in SENTENCES[command] if not re.search(f"(?m)^{one}", printed)]:
        raise RuntimeError(f"{command} no longer prints {missing}, of which the tutorial speaks")
    shown = re.compile("|".join([*SENTENCES[command], TABLE_ROW, "Warning", r"\w+, per week", "$"]))
    lines = [line.rstrip() for line in printed.splitlines()]
    text = "\n".join(filter(shown.match, lines))
    return re.sub(r"\n{3,}", "\n\n", text).strip("\n")


def measurements() -> list[Measurement]:
    return [run_all]


def figures() -> dict[str, str]:
    return {
        f"tutorial-{command}": f"```console\n{shortened_output(command, folder)}\n```"
        for command, folder in run_all().items()
    }
