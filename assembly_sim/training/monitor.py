"""TensorBoard. The step of every figure is the number of decisions made."""

import threading
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from torch.utils.tensorboard import SummaryWriter

from assembly_sim.model.members import types_of
from assembly_sim.model.spec import Line
from assembly_sim.training.loop import Trainer
from assembly_sim.training.settings import TrainSettings


class Monitor:
    def __init__(self, folder: Path, decisions: int, latest: Mapping[str, float]) -> None:
        """Figures after `decisions`, left by a run that was stopped, are dropped.

        `latest`, that run's `metrics` at its save, stands in until the agents' next update.
        """
        _outlast_events_in(folder)
        threading.excepthook = _unless_os_error
        self.writer = SummaryWriter(str(folder), purge_step=decisions + 1)
        self.mark, self.latest = (time.perf_counter(), decisions), latest

    def metrics(self, trainer: Trainer) -> dict[str, float]:
        metrics = dict(self.latest)
        for role, agent in trainer.agents.items():
            metrics |= {f"{role}/{name}": float(value) for name, value in agent.metrics.items()}
            norms = agent.gradient_norms()
            metrics |= {f"{role}_gradient_norm/{layer}": norm for layer, norm in norms.items()}
        return metrics

    def learning(self, trainer: Trainer) -> None:
        (then, before), now, decisions = self.mark, time.perf_counter(), trainer.decisions
        self.mark = now, decisions
        speed = {"speed/decisions_per_second": (decisions - before) / (now - then)}
        for tag, value in (speed | self.metrics(trainer)).items():
            self.writer.add_scalar(tag, value, decisions)

    def evaluation(self, decisions: int, learned: float, best_rule: float) -> None:
        self.writer.add_scalar("evaluation/learned", learned, decisions)
        self.writer.add_scalar("evaluation/best_rule", best_rule, decisions)

    def lay_out(self) -> None:
        """One chart, in the Custom Scalars tab, with the learning curve beside the best rule."""
        lines = ["Multiline", ["evaluation/learned", "evaluation/best_rule"]]
        self.writer.add_custom_scalars({"evaluation": {"profit rate": lines}})

    def outcome(
        self, spec: Line, settings: TrainSettings, metrics: Mapping[str, float], step: int
    ) -> None:
        """A row of the HParams tab."""
        row = _flat({"line": _outline(spec)} | settings.model_dump(mode="json"))
        self.writer.add_hparams(row, dict(metrics), run_name=".", global_step=step)

    def flush(self) -> None:
        self.writer.flush()

    def close(self) -> None:
        self.writer.close()


def _unless_os_error(failure: Any, usual: Any = threading.excepthook) -> None:
    """TensorBoard's thread prints the error of a full disk, and raises it again in ours."""
    if not isinstance(failure.exc_value, OSError):
        usual(failure)


def _outlast_events_in(folder: Path) -> None:
    """TensorBoard reads event files in the order of their names, which begin with the second."""
    if any(folder.glob(f"events.out.tfevents.{int(time.time())}.*")):
        time.sleep(1)


def _outline(spec: Line) -> dict[str, Any]:
    """Enough of a line to tell the runs of a what-if apart. Lives and jobs are means."""
    stations, fitted = spec.stations, [one.spec for one in types_of(spec)]
    outline = {
        "name": spec.name,
        "crews": spec.crews,
        "buffer_places": sum(station.buffer for station in stations[:-1]),
        "life": fmean([one.wear.mean_life for one in fitted if one.wear] or [0]),
    }
    services = [one.preventive for one in fitted if one.preventive]
    repairs = [one.corrective for one in fitted if one.corrective]
    for name, jobs in (("service", services), ("repair", repairs)):
        outline[f"{name}_time"] = fmean([job.time.expected for job in jobs] or [0])
        outline[f"{name}_cost"] = fmean([job.cost for job in jobs] or [0])
    return outline


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{key}.")
        elif value is not None:  # as text among numbers, it would stop the column from sorting
            flat[prefix + key] = value if isinstance(value, int | float | str) else str(value)
    return flat
