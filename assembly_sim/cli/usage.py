"""The text of --help: a command's config files with their comments.

Hydra's own help drops the comments, and spends a second on listing its groups.
"""

import re
from pathlib import Path

from assembly_sim.support.defaults import ConfigGroup, parts_of

CONFIGS = "assembly_sim.conf"
_FOR_HYDRA = re.compile(r"^(# @package.*\n|defaults:.*\n([ -].*\n)*)", re.MULTILINE)


def usage(name: str) -> str:
    """The keys, defaults and groups of the command whose config is conf/NAME.yaml."""
    parts = list(parts_of(name))
    files = [part for part in reversed(parts) if isinstance(part, Path)]
    groups = [part for part in parts if isinstance(part, ConfigGroup)]
    sections = [
        f"Usage: python -m assembly_sim.{name} [KEY=VALUE ...]",
        *(_FOR_HYDRA.sub("", file.read_text(encoding="utf-8")).strip() for file in files),
        "\n".join(
            f"{g.name}={'|'.join(g.options)}  (default: {g.default or 'none'})" for g in groups
        ),
        "Add -m to sweep, as in `-m KEY=1,2,3`. out=DIR picks the run folder.\n"
        'Put double quotes round an argument with a list, a star or a space: "KEY=[A,B]".\n'
        "`--cfg job` prints every setting, those of the chosen groups included.",
    ]
    return "\n\n".join(filter(None, sections))
