"""Load a user's own module, with a `Network`, a `Learner` or both.

Only a name that the user gives now is imported. A stored run only says which module it needs.
"""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from assembly_sim.support.errors import InputError

_LOADED: dict[str, ModuleType] = {}


def label_of(name: str) -> str:
    """Return the label by which a run knows a plug-in. A file's is its stem, so it may move."""
    return Path(name).stem if name.endswith(".py") else name


def load_plugin(name: str) -> None:
    """Import and register a plug-in, given a `.py` file or a module's name, or raise InputError."""
    try:
        if name.endswith(".py"):
            module = _import_file(Path(name).expanduser())
        else:
            module = importlib.import_module(name)
    except Exception as error:  # the module is the user's, and may raise anything
        raise InputError(
            f"plugin: {name} cannot be imported ({type(error).__name__}: {str(error)[:200]}). "
            "Give a .py file, or an installed module"
        ) from None
    if not (hasattr(module, "Network") or hasattr(module, "Learner")):
        raise InputError(f"plugin: {name} has neither a `Network` nor a `Learner`. Add one")
    _LOADED[label_of(name)] = module


def _import_file(path: Path) -> ModuleType:
    """Run a Python file as a module, add it to `sys.modules`, and return it."""
    spec = importlib.util.spec_from_file_location(f"assembly_sim_plugin_{path.stem}", path)
    assert spec and spec.loader
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def plugin_class(label: str | None, name: str) -> Any:
    """Return the class `name` of the plug-in `label`, or None if there is no label or class.

    Raise InputError if the plug-in has not been loaded.
    """
    if label is None:
        return None
    if label not in _LOADED:
        raise InputError(
            f"plugin: this run was trained with {label!r:.80}. If you trust that module, name it: "
            "plugin=FILE.py"
        )
    return getattr(_LOADED[label], name, None)
