"""Run a command under Hydra, and read its config. Imports stay light, so that --help is quick."""

from __future__ import annotations

import errno
import gc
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

from assembly_sim.cli.arguments import for_hydra, with_overrides
from assembly_sim.cli.overrides import sweeping
from assembly_sim.cli.slurm import earlier_folder, run_suffix
from assembly_sim.cli.sweep import run_job, summarised
from assembly_sim.cli.usage import CONFIGS, usage
from assembly_sim.support.errors import InputError
from assembly_sim.support.plugins import load_plugin
from assembly_sim.support.screen import forgiving_output, say
from assembly_sim.training.stopping import sigterm_as_interrupt

if TYPE_CHECKING:
    from assembly_sim.io.runs.folder import RunFolder
    from assembly_sim.model.spec import Line
    from assembly_sim.support.settings import Checked

Task = Callable[[DictConfig], float | None]
"""The work of a command. It may return a score, for a search to optimise."""
PLUGIN_EXTRAS = {"optuna": "search", "submitit": "slurm"}
"""The extra of this package that installs each of Hydra's optional plugins."""


def launch(name: str, task: Task) -> None:
    """Run `task` on conf/NAME.yaml and the command line, or print the command's help.

    Bad input ends in a short message and exit status 2. In a sweep the other jobs run first.
    """
    gc.set_threshold(100_000)  # torch and numba make millions of objects, and free few
    with forgiving_output():
        try:
            if {"-h", "--help"} & set(sys.argv):
                say(usage(name))
            else:
                _run_under_hydra(name, task)
        except InputError as error:
            _exit_with_error(str(error))
        except (HydraException, OmegaConfBaseException) as error:
            _exit_with_error(_in_plain_words(error, name))
        except OSError as error:
            message = f"{error.filename or 'a file'}: {error.strerror or error}"
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                message += ". Make room, and run it again"
            _exit_with_error(message)
        except KeyboardInterrupt:
            say("Interrupted.", error=True)
            sys.exit(130)


def _exit_with_error(message: str) -> None:
    """Print an error message, and exit with status 2."""
    say(f"Error: {message}", error=True)
    sys.exit(2)


def _run_under_hydra(name: str, task: Task) -> None:
    """Rewrite `sys.argv` for Hydra, and have Hydra run `task` once or as a sweep.

    This also sets two environment variables and imports any `plugin`. The task's InputError is
    raised once Hydra has returned.
    """
    os.environ["ASSEMBLY_SIM_RUN_SUFFIX"] = suffix = run_suffix(sys.argv[1:])
    sys.argv[1:] = with_overrides(sys.argv[1:], earlier_folder(name, suffix, sys.argv[1:]))
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then hands its errors on instead of printing them
    sys.argv[1:] = for_hydra(sys.argv[1:])
    input_errors: list[InputError] = []

    def task_with_plugin(cfg: DictConfig) -> float | None:
        if cfg.get("plugin"):
            load_plugin(str(cfg.plugin))
        return task(cfg)

    def job(cfg: DictConfig) -> float | None:
        if sweeping():
            return run_job(task_with_plugin, cfg, run_folder().path)
        try:
            return task_with_plugin(cfg)
        except InputError as error:
            input_errors.append(error)  # raising it would make Hydra print a line of its own
        return None

    with sigterm_as_interrupt(), summarised():
        hydra.main(f"pkg://{CONFIGS}", name, version_base="1.3")(job)()
    if input_errors:
        raise input_errors[0]


def validated(schema: type[Checked], cfg: DictConfig | Mapping[str, Any]) -> Checked:
    """Return a config as a typed object, or raise an InputError that names each bad key.

    `line`, `line_file`, `change` and `plugin` are read elsewhere, unless `schema` has such fields.
    """
    from assembly_sim.support import settings

    read_elsewhere = {"line", "line_file", "change", "plugin"} - schema.model_fields.keys()
    data = {key: value for key, value in _as_dict(cfg).items() if key not in read_elsewhere}
    return settings.validated(schema, data)


def run_folder() -> RunFolder:
    """Return the folder of the current Hydra job, which exists."""
    from assembly_sim.io.runs.folder import RunFolder

    runtime: Any = OmegaConf.to_container(HydraConfig.get().runtime)  # a ${ in it is no reference
    return RunFolder(runtime["output_dir"])


def chosen_line(cfg: DictConfig) -> Line:
    """Return the `line_file`, or else the built-in `line` with its overrides, after `change`.

    Raise InputError if the line or a change is wrong.
    """
    return with_changes(cfg, _line_before_changes(cfg))


def input_files(cfg: DictConfig) -> list[Path]:
    """Return the user's line file and its task file, or nothing for a built-in line."""
    from assembly_sim.io.lines.line_file import files_of_line

    return [] if cfg.get("line_file") is None else files_of_line(str(cfg.line_file))


def with_changes(cfg: DictConfig, line: Line) -> Line:
    """Return `line` with the config's `change` keys applied.

    Raise InputError if a change does not fit the line.
    """
    from assembly_sim.model.changes import changed_line

    return changed_line(line, _as_dict(cfg).get("change") or {})


def _line_before_changes(cfg: DictConfig) -> Line:
    """Return the line that the config names.

    Raise InputError if it is wrong, or if `line_file` is combined with `line` keys.
    """
    from assembly_sim.io.lines.line_file import load_line, parse_line

    if cfg.get("line_file") is None:
        return parse_line(_as_dict(cfg).get("line"), "line")  # type: ignore[arg-type]
    overrides = HydraConfig.get().overrides.task if HydraConfig.initialized() else []
    clashes = [text.lstrip("+") for text in overrides if re.match(r"[+~]*line[.=]", text)]
    if clashes:
        raise InputError(
            f"{clashes[0]} applies to built-in lines, not to line_file. "
            "Remove it, and edit the line file or use a change.* key"
        )
    return load_line(str(cfg.line_file))


def _as_dict(cfg: DictConfig | Mapping[str, Any]) -> dict[str, Any]:
    """Return a config as a plain dict, or raise an InputError if a value cannot be resolved."""
    if not isinstance(cfg, DictConfig):
        return dict(cfg)
    try:
        data: Any = OmegaConf.to_container(cfg, resolve=True, throw_on_missing=True)
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
    return data


def _in_plain_words(error: Exception, name: str) -> str:
    """Reword an error from Hydra or OmegaConf as a short message for a user of command `name`."""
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
        return f"{unknown[1]}: unknown key. {suggestion(unknown[1], _dotted_keys(defaults))}"
    first_paragraph = message.split("\n\n")[0]
    return "\n".join(first_paragraph.splitlines()[:5])


def _dotted_keys(config: Any, prefix: str = "") -> Iterator[str]:
    """Yield the dotted key of each setting in a nested config, with `line` as a single key."""
    for key, value in config.items():
        if isinstance(value, dict) and key != "line":
            yield from _dotted_keys(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}"


class Guard(Callback):
    """A Guard is the Hydra callback that protects the `.hydra` folder of an earlier run."""

    def on_run_start(self, config: DictConfig, **_: Any) -> None:
        """Keep Hydra from overwriting a run's `.hydra`, unless this command may replace the run."""
        from assembly_sim.io.runs.folder import RunFolder

        folder = RunFolder(config.hydra.run.dir)
        has_hydra_files = (folder / str(config.hydra.output_subdir)).exists()
        if has_hydra_files and not folder.may_be_replaced_by(config.hydra.job.config_name):
            with read_write(config.hydra):
                config.hydra.output_subdir = None
