"""How an agent learns. `conf/learner/` holds the values and says what each does."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class NetworkSettings(_Settings):
    kind: Literal["local", "shared", "flat"]
    hidden: tuple[PositiveInt, ...] = Field(min_length=1)
    activation: Literal["silu", "relu", "leaky_relu", "tanh", "sigmoid"]
    norm: Literal["none", "batch", "layer"]
    reads_advice: bool | None = None


class Schedule(_Settings):
    """From `start` to `end` in a straight line, over a `share` of training."""

    start: float = Field(ge=0, le=1)
    end: float = Field(ge=0, le=1)
    share: float = Field(gt=0, le=1)

    def at(self, progress: float) -> float:
        return self.end + (self.start - self.end) * max(0.0, 1 - progress / self.share)


class ExtendedExploration(_Settings):
    chance: float = Field(ge=0, le=1)
    share: float = Field(ge=0, le=1)


class LearnerSettings(_Settings):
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
