"""TensorBoard. The step of every figure is the number of decisions made."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter

from assembly_sim.training.loop import Trainer


class Monitor:
    def __init__(self, folder: Path, decisions: int) -> None:
        """Figures after `decisions`, left by a run that was stopped, are dropped."""
        _outlast_events_in(folder)
        self.writer = SummaryWriter(str(folder), purge_step=decisions + 1)
        self.mark = time.perf_counter(), decisions

    def learning(self, trainer: Trainer) -> None:
        (then, before), now, decisions = self.mark, time.perf_counter(), trainer.decisions
        self.mark = now, decisions
        figures = {"speed/decisions_per_second": (decisions - before) / (now - then)}
        for role, agent in trainer.agents.items():
            figures |= {f"{role}/{name}": value for name, value in agent.figures.items()}
            norms = agent.gradient_norms()
            figures |= {f"{role}_gradient_norm/{layer}": norm for layer, norm in norms.items()}
        for tag, value in figures.items():
            self.writer.add_scalar(tag, value, decisions)

    def evaluation(self, decisions: int, learned: float, best_rule: float) -> None:
        self.writer.add_scalar("evaluation/learned", learned, decisions)
        self.writer.add_scalar("evaluation/best_rule", best_rule, decisions)

    def lay_out(self) -> None:
        """One chart, in the Custom Scalars tab, with the learning curve beside the best rule."""
        lines = ["Multiline", ["evaluation/learned", "evaluation/best_rule"]]
        self.writer.add_custom_scalars({"evaluation": {"profit rate": lines}})

    def outcome(self, settings: Mapping[str, Any], figures: Mapping[str, float], step: int) -> None:
        """A row of the HParams tab."""
        self.writer.add_hparams(_flat(settings), dict(figures), run_name=".", global_step=step)

    def flush(self) -> None:
        self.writer.flush()

    def close(self) -> None:
        self.writer.close()


def _outlast_events_in(folder: Path) -> None:
    """TensorBoard reads event files in the order of their names, which begin with the second."""
    if any(folder.glob(f"events.out.tfevents.{int(time.time())}.*")):
        time.sleep(1)


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value if isinstance(value, int | float | str) else str(value)
    return flat
