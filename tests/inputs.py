"""Files and commands for the tests of the input side."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from assembly_sim.errors import InputError

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "examples"
SHARED = ROOT.parent / "shared"
AWKWARD_NAMES = ["${x}", "=SUM(A1)", "no", "Größe", "010", "22:00", "</script><b>[red]", "a, b"]

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the outside data in ../shared is absent"
)


def written(folder: Path, name: str, content: str | bytes) -> Path:
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def refused(function, *arguments, **options) -> str:
    """The message of the InputError that the call must raise."""
    with pytest.raises(InputError) as caught:
        function(*arguments, **options)
    return str(caught.value)


def python(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    """Runs Python in `folder`."""
    variables = {**os.environ, "PYTHONUTF8": "1"}
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=variables,
        capture_output=True,
        encoding="utf-8",
    )
