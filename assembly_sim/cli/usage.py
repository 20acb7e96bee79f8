"""The text of --help: a command's config files with their comments.

Hydra's own help drops the comments, and spends a second on listing its groups.
"""

import re
from pathlib import Path

from assembly_sim.support.defaults import ConfigGroup, parts_of

CONFIGS = "assembly_sim.conf"
"""The package that holds the commands' config files."""
_HYDRA_DIRECTIVES = re.compile(r"^(# @package.*\n|defaults:.*\n([ -].*\n)*)", re.MULTILINE)
"""The lines of a config file that only Hydra needs: its package and its list of defaults."""


def usage(name: str) -> str:
    """Return the help of the command whose config is conf/NAME.yaml: keys, defaults and groups."""
    parts = list(parts_of(name))
    files = [part for part in reversed(parts) if isinstance(part, Path)]
    groups = [part for part in parts if isinstance(part, ConfigGroup)]
    group_lines = [
        f"{group.name}={'|'.join(group.options)}  (default: {group.default or 'none'})"
        for group in groups
    ]
    sections = [
        f"Usage: python -m assembly_sim.{name} [KEY=VALUE ...]",
        *(_HYDRA_DIRECTIVES.sub("", file.read_text(encoding="utf-8")).strip() for file in files),
        "\n".join(group_lines),
        "Add -m to sweep, as in `-m KEY=1,2,3`. out=DIR picks the run folder.\n"
        'Put double quotes round an argument with a list, a star or a space: "KEY=[A,B]".\n'
        "`--cfg job` prints every setting, those of the chosen groups included.",
    ]
    return "\n\n".join(filter(None, sections))
