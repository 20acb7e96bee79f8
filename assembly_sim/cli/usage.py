"""The text of --help: a command's config files with their comments.

Hydra's own help drops the comments, and spends a second on listing its groups.
"""

import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import yaml

CONFIGS = "assembly_sim.conf"
_FOR_HYDRA = re.compile(r"^(# @package.*\n|defaults:.*\n([ -].*\n)*)", re.MULTILINE)


def usage(name: str) -> str:
    """The keys, defaults and groups of the command whose config is conf/NAME.yaml."""
    parts = [
        f"Usage: python -m assembly_sim.{name} [KEY=VALUE ...]",
        *_sections(Path(str(files(CONFIGS))), name),
        "Add -m to sweep, as in `-m KEY=1,2,3`. hydra.run.dir=DIR picks the run folder.\n"
        "`--cfg job` prints every setting, those of the chosen groups included.",
    ]
    return "\n\n".join(filter(None, parts))


def _sections(folder: Path, name: str) -> Iterator[str]:
    text = (folder / f"{name}.yaml").read_text(encoding="utf-8")
    yield _FOR_HYDRA.sub("", text).strip()
    groups = []
    for entry in yaml.safe_load(text).get("defaults", ()):
        if isinstance(entry, dict):
            ((key, default),) = entry.items()
            group = key.split()[-1]
            options = sorted(file.stem for file in (folder / group).glob("*.yaml"))
            groups.append(f"{group}={'|'.join(options)}  (default: {default or 'none'})")
        elif entry not in ("shared", "_self_"):
            yield from _sections(folder, entry)
    yield "\n".join(groups)
