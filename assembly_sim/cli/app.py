"""The one door between Hydra and the commands. Imports stay light, so that --help is quick."""

from __future__ import annotations

import errno
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf, read_write
from omegaconf.errors import OmegaConfBaseException

from assembly_sim.cli.arguments import for_hydra, with_override
from assembly_sim.cli.overrides import sweeping
from assembly_sim.cli.slurm import earlier_folder, run_suffix
from assembly_sim.cli.sweep import run_job, summarised
from assembly_sim.cli.usage import CONFIGS, usage
from assembly_sim.support.errors import InputError
from assembly_sim.support.plugins import load_plugin
from assembly_sim.support.screen import forgiving_output, say
from assembly_sim.training.stopping import terminable

if TYPE_CHECKING:
    from assembly_sim.io.runs.folder import RunFolder
    from assembly_sim.model.spec import Line
    from assembly_sim.support.settings import Checked

Task = Callable[[DictConfig], float | None]
PLUGIN_EXTRAS = {"optuna": "search", "submitit": "slurm"}


def launch(name: str, task: Task) -> None:
    """Runs `task` on conf/NAME.yaml and the command line.

    Bad input ends in a short message and exit status 2. In a sweep the other jobs run first.
    """
    with forgiving_output():
        _launch(name, task)


def _launch(name: str, task: Task) -> None:
    try:
        if {"-h", "--help"} & set(sys.argv):
            say(usage(name))
        else:
            _run(name, task)
    except InputError as error:
        _refuse(str(error))
    except (HydraException, OmegaConfBaseException) as error:
        _refuse(_in_plain_words(error, name))
    except OSError as error:
        remedy = ". Make room, and run it again" * (error.errno in (errno.ENOSPC, errno.EDQUOT))
        _refuse(f"{error.filename or 'a file'}: {error.strerror or error}{remedy}")
    except KeyboardInterrupt:
        say("Interrupted.", error=True)
        sys.exit(130)


def _refuse(message: str) -> None:
    say(f"Error: {message}", error=True)
    sys.exit(2)


def _run(name: str, task: Task) -> None:
    os.environ["ASSEMBLY_SIM_RUN_SUFFIX"] = suffix = run_suffix(sys.argv[1:])
    sys.argv[1:] = with_override(sys.argv[1:], earlier_folder(name, suffix, sys.argv[1:]))
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then hands its errors on instead of printing them
    sys.argv[1:] = for_hydra(sys.argv[1:])
    refused: list[InputError] = []

    def plugged(cfg: DictConfig) -> float | None:
        if cfg.get("plugin"):
            load_plugin(str(cfg.plugin))
        return task(cfg)

    def job(cfg: DictConfig) -> float | None:
        if sweeping():
            return run_job(plugged, cfg, run_folder().path)
        try:
            return plugged(cfg)
        except InputError as error:
            refused.append(error)  # raising it would make Hydra print a line of its own
        return None

    with terminable(), summarised():
        hydra.main(f"pkg://{CONFIGS}", name, version_base="1.3")(job)()
    if refused:
        raise refused[0]


def validated(schema: type[Checked], cfg: DictConfig | Mapping[str, Any]) -> Checked:
    """A config as a typed object. Raises an InputError that names each wrong or unknown key.

    `line`, `line_file` and `change` are left to `chosen_line`, unless `schema` has such fields.
    """
    from assembly_sim.support import settings

    elsewhere = {"line", "line_file", "change", "plugin"} - schema.model_fields.keys()
    data = {key: value for key, value in _plain(cfg).items() if key not in elsewhere}
    return settings.validated(schema, data)


def run_folder() -> RunFolder:
    """The folder of the current job, which exists."""
    from assembly_sim.io.runs.folder import RunFolder

    runtime: Any = OmegaConf.to_container(HydraConfig.get().runtime)  # a ${ in it is no reference
    return RunFolder(runtime["output_dir"])


def chosen_line(cfg: DictConfig) -> Line:
    """The user's `line_file`, or else the built-in `line` with its overrides; after `change`."""
    return with_changes(cfg, _given_line(cfg))


def input_files(cfg: DictConfig) -> list[Path]:
    """The user's line file and its task file, if the config names one."""
    from assembly_sim.io.lines.line_file import files_of_line

    return [] if cfg.get("line_file") is None else files_of_line(str(cfg.line_file))


def with_changes(cfg: DictConfig, line: Line) -> Line:
    """`line` after the config's `change` keys."""
    from assembly_sim.model.changes import changed_line

    return changed_line(line, _plain(cfg).get("change") or {})


def _given_line(cfg: DictConfig) -> Line:
    from assembly_sim.io.lines.line_file import load_line, parse_line

    if cfg.get("line_file") is None:
        return parse_line(_plain(cfg).get("line"), "line")  # type: ignore[arg-type]
    overrides = HydraConfig.get().overrides.task if HydraConfig.initialized() else []
    if clashes := [one.lstrip("+") for one in overrides if re.match(r"[+~]*line[.=]", one)]:
        raise InputError(
            f"{clashes[0]} applies to built-in lines, not to line_file. "
            "Remove it, and edit the line file or use a change.* key"
        )
    return load_line(str(cfg.line_file))


def _plain(cfg: DictConfig | Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(cfg, DictConfig):
        return dict(cfg)
    try:
        data: Any = OmegaConf.to_container(cfg, resolve=True, throw_on_missing=True)
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
    return data


def _in_plain_words(error: Exception, name: str) -> str:
    from assembly_sim.support.errors import suggestion

    message = str(error).strip() or str(error.__cause__)
    if isinstance(error, OverrideParseException):
        return f"cannot read {error.override!r}. Write KEY=VALUE, with no spaces around the ="
    for plugin, extra in PLUGIN_EXTRAS.items():
        if plugin in str(getattr(error, "missing_cfg_file", "")) and not find_spec(plugin):
            return f'this needs {plugin}. In your clone, run: pip install ".[{extra}]"'
    if isinstance(error, MissingConfigException) and error.options:
        group, _, option = str(error.missing_cfg_file).partition("/")
        remedy = " For a file of your own, use line_file=PATH" if group == "line" else ""
        return f"unknown {group} {option!r}. Choose from: {', '.join(error.options)}.{remedy}"
    if unknown := re.match(r"Could not override '([^']*)'", message):
        with hydra.initialize_config_module(CONFIGS, version_base="1.3"):
            defaults = OmegaConf.to_container(hydra.compose(name))
        return f"{unknown[1]}: unknown key. {suggestion(unknown[1], _keys(defaults))}"
    return "\n".join(message.split("\n\n")[0].splitlines()[:5])


def _keys(config: Any, prefix: str = "") -> Iterator[str]:
    for key, value in config.items():
        if isinstance(value, dict) and key != "line":
            yield from _keys(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}"


class Guard(Callback):
    def on_run_start(self, config: DictConfig, **_: Any) -> None:
        """`.hydra` describes the run that is there, unless this command may replace that run."""
        from assembly_sim.io.runs.folder import RunFolder

        folder = RunFolder(config.hydra.run.dir)
        described = (folder / str(config.hydra.output_subdir)).exists()
        if described and not folder.may_be_replaced_by(config.hydra.job.config_name):
            with read_write(config.hydra):
                config.hydra.output_subdir = None
