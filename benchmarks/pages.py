"""Puts a benchmark's figures into the docs, between two markers that carry the block's name."""

import os
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from assembly_sim.support.intervals import Interval, half_width

ROOT = Path(__file__).resolve().parents[1]
PAGES = (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))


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


def table_of(rows: Sequence[Mapping[str, object]]) -> str:
    """Return a table whose headings are the keys of its rows."""
    return table(list(rows[0]), [list(row.values()) for row in rows])


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    processor = named[1] if named else platform.processor()
    software = f"{platform.system()}, Python {platform.python_version()}"
    return f"{processor}, {os.cpu_count()} cores, {software}"


def percent(share: Interval) -> str:
    """Return a share and the half-width of its interval in percent, or nothing if it has none."""
    if share["mean"] is None:
        return ""
    return f"{100 * share['mean']:+.2f} ± {100 * half_width(share):.2f}"


def publish(block: str, text: str) -> None:
    """Replace a block, in the one page that has it."""
    start, end = f"<!-- {block} -->\n", f"<!-- /{block} -->"
    (page,) = (page for page in PAGES if start in page.read_text(encoding="utf-8"))
    before, rest = page.read_text(encoding="utf-8").split(start)
    _, after = rest.split(end)
    page.write_text(f"{before}{start}{text}\n{end}{after}", encoding="utf-8")
