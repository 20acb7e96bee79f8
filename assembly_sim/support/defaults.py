"""The files in `conf/`, read as Hydra composes them, for the callers that do without Hydra."""

from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from assembly_sim.support.errors import InputError, suggestion

CONF = Path(str(files("assembly_sim.conf")))
FOR_HYDRA_ONLY = "shared"


class ConfigGroup(NamedTuple):
    """A ConfigGroup is a choice among the files of a folder in `conf/`."""

    name: str
    default: str | None

    @property
    def options(self) -> list[str]:
        """The sorted names of the group's YAML files, without their suffix."""
        return sorted(file.stem for file in (CONF / self.name).glob("*.yaml"))


def parts_of(name: str, group: str = "") -> Iterator[Path | ConfigGroup]:
    """Yield the files and groups of a config, in the order of its `defaults`: later parts win.

    Raise InputError if `group` has no config of this name.
    """
    if name not in (options := ConfigGroup(group, None).options):
        raise InputError(f"unknown {group} {name!r}. {suggestion(name, options)}")
    file = CONF / group / f"{name}.yaml"
    for entry in yaml.safe_load(file.read_bytes()).get("defaults", ["_self_"]):
        if isinstance(entry, dict):
            yield from (ConfigGroup(*choice) for choice in entry.items())
        elif entry == "_self_":
            yield file
        elif entry != FOR_HYDRA_ONLY:
            yield from parts_of(entry, group)


def composed(name: str, chosen: Mapping[str, str | None], group: str = "") -> dict[str, Any]:
    """Return a config's settings with the `chosen` option of each group. None leaves one out.

    Raise InputError for an unknown option.
    """
    settings: dict[str, Any] = {}
    for part in parts_of(name, group):
        if isinstance(part, Path):
            merge(settings, yaml.safe_load(part.read_bytes()))
        elif (option := chosen.get(part.name, part.default)) is not None:
            merge(settings, {part.name: composed(option, {}, part.name)})
    settings.pop("defaults", None)
    return settings


def merge(settings: dict[str, Any], changes: Mapping[str, Any]) -> None:
    """Write `changes` into `settings` in place, merging nested mappings key by key."""
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(settings.get(key), dict):
            merge(settings[key], value)
        else:
            settings[key] = value
