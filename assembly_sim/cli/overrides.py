"""Which settings the user typed, as opposed to left at their defaults."""

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf


def overridden_keys() -> list[str]:
    return [one.lstrip("+~").partition("=")[0] for one in HydraConfig.get().overrides.task]


def without(cfg: DictConfig, key: str) -> DictConfig:
    return OmegaConf.masked_copy(cfg, [str(other) for other in cfg if other != key])


def sweeping() -> bool:
    return HydraConfig.get().mode == RunMode.MULTIRUN


def typed_settings() -> dict[str, str]:
    """The job's overrides, each value as text and without Hydra's quotes."""
    overrides = OverridesParser.create().parse_overrides(list(HydraConfig.get().overrides.task))
    return {one.key_or_group: _as_typed(one) for one in overrides}


def _as_typed(override: Override) -> str:
    value = override.value()
    return value if isinstance(value, str) else override.get_value_element_as_str()
