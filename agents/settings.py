"""How an agent learns. `conf/learner/` holds the values and says what each does."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt


class _Settings(BaseModel):
    """_Settings are frozen, and refuse unknown keys and numbers that are not finite."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class NetworkSettings(_Settings):
    """NetworkSettings hold the keys under `learner.network`: the network's kind and layers."""

    kind: Literal["local", "shared", "flat"]
    hidden: tuple[PositiveInt, ...] = Field(min_length=1)
    activation: Literal["silu", "relu", "leaky_relu", "tanh", "sigmoid"]
    norm: Literal["none", "batch", "layer"]
    reads_advice: bool | None = None


class Schedule(_Settings):
    """A Schedule goes from `start` to `end` in a straight line, over a `share` of training."""

    start: float = Field(ge=0, le=1)
    end: float = Field(ge=0, le=1)
    share: float = Field(gt=0, le=1)

    def at(self, progress: float) -> float:
        """Return the value when the share `progress` of training is done."""
        return self.end + (self.start - self.end) * max(0.0, 1 - progress / self.share)


class ExtendedExploration(_Settings):
    """ExtendedExploration puts jobs off with a `chance`, for the first `share` of training."""

    chance: float = Field(ge=0, le=1)
    share: float = Field(ge=0, le=1)


class LearnerSettings(_Settings):
    """LearnerSettings hold the keys under `learner` that an agent itself reads."""

    method: Literal["dqn", "reinforce"]
    network: NetworkSettings
    optimizer: Literal["soap", "adam", "sgd"]
    lr: PositiveFloat
    lr_decay: bool
    max_grad_norm: PositiveFloat

    batch_size: int = Field(ge=2)
    replay_size: PositiveInt
    n_steps: PositiveInt
    double: bool
    tau: float = Field(gt=0, le=1)
    target_update_every: PositiveInt
    subtract_luck: bool
    centre: bool
    centre_slowly: bool | None = None
    epsilon: Schedule
    wait_share: float = Field(ge=0, le=1)
    dawdlers: float = Field(ge=0, le=1)
    dawdling: ExtendedExploration

    entropy: float = Field(ge=0)
