"""Puts a benchmark's table into its docs page, between two markers that carry its name."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def outside_file(name: str) -> Path | None:
    """A third-party file in the folder that ASSEMBLY_SIM_DATA names. Says so if it is not there."""
    folder = os.environ.get("ASSEMBLY_SIM_DATA")
    if folder and (path := Path(folder, name)).is_file():
        return path
    print(f"Skipped: no {name} in $ASSEMBLY_SIM_DATA. docs/validation.md says where to get it.")
    return None


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    processor = named[1] if named else platform.processor()
    software = f"{platform.system()}, Python {platform.python_version()}"
    return f"{processor}, {os.cpu_count()} cores, {software}"


def publish(page: str, name: str, text: str) -> None:
    print(text, end="\n\n")
    path, start, end = ROOT / "docs" / page, f"<!-- {name} -->\n", f"<!-- /{name} -->"
    before, rest = path.read_text(encoding="utf-8").split(start)
    path.write_text(f"{before}{start}{text}\n{end}{rest.split(end)[1]}", encoding="utf-8")
