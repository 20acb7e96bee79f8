"""Which settings the user typed, as opposed to left at their defaults."""

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf


def overridden_keys() -> list[str]:
    """Return the keys that the command line sets for this job, without any leading + or ~."""
    overrides = HydraConfig.get().overrides.task
    return [override.lstrip("+~").partition("=")[0] for override in overrides]


def without(cfg: DictConfig, key: str) -> DictConfig:
    """Return a copy of the config that lacks this top-level key."""
    return OmegaConf.masked_copy(cfg, [str(name) for name in cfg if name != key])


def sweeping() -> bool:
    """Return whether the current job is part of a Hydra sweep."""
    return HydraConfig.get().mode == RunMode.MULTIRUN


def typed_settings() -> dict[str, str]:
    """Return the job's overrides by key, each value as text and without Hydra's quotes."""
    overrides = OverridesParser.create().parse_overrides(list(HydraConfig.get().overrides.task))
    return {override.key_or_group: _value_as_text(override) for override in overrides}


def _value_as_text(override: Override) -> str:
    value = override.value()
    return value if isinstance(value, str) else override.get_value_element_as_str()
