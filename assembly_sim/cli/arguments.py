"""Let paths and names be typed as they are, whatever Hydra's grammar makes of their characters."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from assembly_sim.support.errors import InputError

PATH_KEYS = (
    "answers",
    "line_file",
    "tasks",
    "links",
    "log",
    "pins",
    "planned",
    "plugin",
    "previous",
    "readings",
    "remedies",
    "run",
    "resume",
    "start_from",
    "state",
)
"""The keys whose values are paths."""
LIST_KEYS = (
    *("failure", "preventive", "overhaul", "codes", "done", "not_done"),
    *("names", "rows", "columns.ignore"),
)
"""The keys that may be given several times, so that the answers to several questions add up."""
TEXT_KEYS = (*LIST_KEYS, "time_unit", "time_zone", "assets", "from", "until")
"""The keys whose values reach the command as the text that was typed."""
TEXT_PREFIXES = ("columns.", "units.")
FOLDER_KEYS = ("hydra.run.dir", "hydra.sweep.dir")
"""Hydra's keys for an output folder. Its ${...} works in their values, but not in `out`."""


def for_hydra(arguments: Sequence[str]) -> list[str]:
    """Return the command line as Hydra needs it, with literal values quoted and escaped.

    The repeats of each of `LIST_KEYS` become one list, and `out` gets Hydra's name for it.
    """
    sweeping = bool({"-m", "--multirun", "hydra.mode=MULTIRUN"} & set(arguments))
    sweeping |= any(argument.startswith("study=") for argument in arguments)
    if any(argument.startswith("out=") and "${" in argument for argument in arguments):
        # To save its own files, Hydra would read the folder's name again, as a reference.
        arguments = with_overrides(arguments, ["hydra.output_subdir=null"])
    return [_argument_for_hydra(argument, sweeping) for argument in _merge_repeated_keys(arguments)]


def _merge_repeated_keys(arguments: Sequence[str]) -> list[str]:
    """Return the arguments with the repeats of each of `LIST_KEYS` joined into one list."""
    merged = list(arguments)
    for key in LIST_KEYS:
        repeats = [argument for argument in merged if argument.startswith(f"{key}=")]
        if len(repeats) > 1:
            entries = [_list_entries(argument.partition("=")[2]) for argument in repeats]
            merged[merged.index(repeats[0])] = f"{key}=[{','.join(entries)}]"
            merged = [argument for argument in merged if argument not in repeats]
    return merged


def _list_entries(value: str) -> str:
    """Return what is between the brackets of a typed list, or else the value in double quotes."""
    value = _unquoted(value)
    return value[1:-1] if value.startswith("[") and value.endswith("]") else f'"{value}"'


def with_overrides(arguments: Sequence[str], overrides: Sequence[str]) -> list[str]:
    """Return the arguments with `overrides` put before the first KEY=VALUE, or else at the end.

    Hydra lets no option stand between two keys.
    """
    first = next((i for i, argument in enumerate(arguments) if "=" in argument), len(arguments))
    return [*arguments[:first], *overrides, *arguments[first:]]


def resume_folder_arguments(arguments: Sequence[str]) -> list[str]:
    """Return the arguments that make Hydra use a resumed run's folder, unless another is named.

    The list is empty, too, if `resume` names no folder that exists.
    """
    values = dict(argument.partition("=")[::2] for argument in arguments)
    folder = os.path.expanduser(_unquoted(values.get("resume", "")))
    if values.keys() & {"out", "hydra.run.dir"} or not os.path.isdir(folder):
        return []
    return [f"hydra.run.dir={_escape_interpolations(folder)}", "hydra.output_subdir=null"]


def _argument_for_hydra(argument: str, sweeping: bool) -> str:
    """Return one argument with `out` under Hydra's name for it, and any path or text quoted.

    A `line.` key gets `++` in front, so that it may add a key. An empty or null value leaves the
    argument as it is, but raises InputError where it should name the output folder.
    """
    key, equals, value = argument.partition("=")
    if equals and key in ("out", *FOLDER_KEYS) and _unquoted(value).strip() in ("", "null"):
        raise InputError(f"{key}: names no folder. Write {key}=DIR, or leave it out")
    if equals and key == "out":
        key = "hydra.sweep.dir" if sweeping else "hydra.run.dir"
        return f"{key}={_literal(os.path.expanduser(_unquoted(value)))}"
    name = key.lstrip("+")
    if equals and key.startswith("line."):
        return f"++{argument}"  # a key left at its default is not in the built-in line's file
    if value in ("", "null"):
        return argument
    if name in FOLDER_KEYS:
        return f"{key}={_quoted(os.path.expanduser(_unquoted(value)))}"
    if name in TEXT_KEYS or name.startswith(TEXT_PREFIXES):
        return f"{key}={_literal(_unquoted(value))}"
    if name in PATH_KEYS:
        paths = [os.path.expanduser(path) for path in _split_paths(value, sweeping)]
        return f"{key}={','.join(map(_literal, paths))}"
    return argument


def _split_paths(value: str, sweeping: bool) -> list[str]:
    """Return the paths in a value. In a sweep commas part them, unless the whole is a path."""
    if os.path.exists(os.path.expanduser(value)):
        return [value]
    parts = re.findall(r"'[^']*'|\"[^\"]*\"|[^,]+", value) if sweeping else [value]
    return [_unquoted(part) for part in parts]


def _unquoted(value: str) -> str:
    """Return a value without any quotes round it, which those who know Hydra add themselves."""
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value


def _literal(text: str) -> str:
    """Quote and escape a text, so that Hydra passes it on unchanged."""
    return _quoted(_escape_interpolations(text))


def _escape_interpolations(text: str) -> str:
    """Escape each `${` in a text, and the backslashes before it, so that OmegaConf leaves it be."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def _quoted(text: str) -> str:
    """Put a text in single quotes, escaped as Hydra's grammar requires."""
    return QuotedString(text, Quote.single).with_quotes()


def with_policy_aside(arguments: Sequence[str]) -> list[str]:
    """Return the arguments with `policy=` renamed to `+typed_policy=`.

    Hydra would take `policy=` for a choice among conf/policy/. `with_typed_policy` undoes this.
    """
    return [re.sub(r"^policy=", "+typed_policy=", argument) for argument in arguments]


def with_typed_policy(config: Mapping[Any, Any]) -> dict[str, Any]:
    """Return the config with `policy` set to the `typed_policy` of `with_policy_aside`, if any."""
    settings = {str(key): value for key, value in config.items()}
    settings["policy"] = settings.pop("typed_policy", settings["policy"])
    return settings
