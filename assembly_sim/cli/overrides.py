"""Which settings the user typed, as opposed to left at their defaults."""

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf


def overridden_keys() -> list[str]:
    return [one.lstrip("+~").partition("=")[0] for one in HydraConfig.get().overrides.task]


def without(cfg: DictConfig, key: str) -> DictConfig:
    return OmegaConf.masked_copy(cfg, [str(other) for other in cfg if other != key])
