"""Write a run's metrics for TensorBoard. Their step is the number of decisions made."""

import threading
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from torch.utils.tensorboard import SummaryWriter

from assembly_sim.agents.agent import Agent
from assembly_sim.model.members import types_of
from assembly_sim.model.plant_spec import headcount
from assembly_sim.model.spec import Line
from assembly_sim.training.loop import Trainer
from assembly_sim.training.settings import TrainSettings


class Monitor:
    """A Monitor writes the TensorBoard event file of one training run."""

    def __init__(self, folder: Path, decisions: int, saved_metrics: Mapping[str, float]) -> None:
        """Open an event file, and drop any metrics that a stopped run logged after `decisions`.

        `saved_metrics`, from that run's last save, stand in until the agents' next update.
        """
        _wait_for_later_file_name(folder)
        self.usual_excepthook = threading.excepthook
        threading.excepthook = self._report_thread_failure
        self.writer = SummaryWriter(str(folder), purge_step=decisions + 1)
        self.logged_at = time.perf_counter()
        self.logged_decisions = decisions
        self.saved_metrics = saved_metrics

    def metrics(self, trainer: Trainer) -> dict[str, float]:
        """Return each agent's latest metrics and gradient norms, by their TensorBoard tags."""
        metrics = dict(self.saved_metrics)
        for role, agent in trainer.agents.items():
            metrics |= _agent_metrics(role, agent)
        return metrics

    def log_agent(self, role: str, agent: Agent, decisions: int) -> None:
        """Log the metrics of an agent that has a training loop of its own."""
        for tag, value in _agent_metrics(role, agent).items():
            self.writer.add_scalar(tag, value, decisions)

    def log_learning(self, trainer: Trainer) -> None:
        """Log the agents' metrics, and the speed of training since the last call."""
        now = time.perf_counter()
        decisions = trainer.decisions
        speed = (decisions - self.logged_decisions) / (now - self.logged_at)
        self.logged_at, self.logged_decisions = now, decisions
        for tag, value in ({"speed/decisions_per_second": speed} | self.metrics(trainer)).items():
            self.writer.add_scalar(tag, value, decisions)

    def log_evaluation(
        self, decisions: int, learned: float, best_rule: float, curve: str = "evaluation"
    ) -> None:
        """Log a point of a learning curve: the profit rates of the agents and the best rule."""
        self.writer.add_scalar(f"{curve}/learned", learned, decisions)
        self.writer.add_scalar(f"{curve}/best_rule", best_rule, decisions)

    def add_learning_curve_chart(self) -> None:
        """Add a chart to the Custom Scalars tab, with the learning curve beside the best rule."""
        lines = ["Multiline", ["evaluation/learned", "evaluation/best_rule"]]
        self.writer.add_custom_scalars({"evaluation": {"profit rate": lines}})

    def log_outcome(
        self, spec: Line, settings: TrainSettings, metrics: Mapping[str, float], step: int
    ) -> None:
        """Log the line, the settings and the final metrics as a row of the HParams tab."""
        row = _flattened_settings({"line": _line_outline(spec)} | settings.model_dump(mode="json"))
        self.writer.add_hparams(row, dict(metrics), run_name=".", global_step=step)

    def flush(self) -> None:
        self.writer.flush()

    def close(self) -> None:
        """Close the event file, and give the threads their usual handler of exceptions back."""
        try:
            self.writer.close()
        finally:
            threading.excepthook = self.usual_excepthook

    def _report_thread_failure(self, failure: threading.ExceptHookArgs) -> None:
        """Report a thread's uncaught exception as usual, unless it is TensorBoard's OSError.

        Its thread would print the error of a full disk, which it also raises in our thread.
        """
        is_tensorboard = type(failure.thread).__module__.startswith("tensorboard")
        if not (is_tensorboard and isinstance(failure.exc_value, OSError)):
            self.usual_excepthook(failure)


def _agent_metrics(role: str, agent: Agent) -> dict[str, float]:
    """Return an agent's latest metrics and gradient norms, by their TensorBoard tags."""
    metrics = {f"{role}/{name}": float(value) for name, value in agent.metrics.items()}
    norms = agent.gradient_norms()
    return metrics | {f"{role}_gradient_norm/{layer}": norm for layer, norm in norms.items()}


def _wait_for_later_file_name(folder: Path) -> None:
    """Wait a second if `folder` has an event file that was made in this very second.

    TensorBoard reads event files in the order of their names, which begin with the second.
    """
    if any(folder.glob(f"events.out.tfevents.{int(time.time())}.*")):
        time.sleep(1)


def _line_outline(spec: Line) -> dict[str, Any]:
    """Return enough parameters of a line to tell the runs of a what-if apart.

    Lives, job times and job costs are means over the types of component.
    """
    components = [member.spec for member in types_of(spec)]
    lives = [component.wear.mean_life for component in components if component.wear]
    outline = {
        "name": spec.name,
        "crews": headcount(spec.crews),
        "buffer_places": sum(station.buffer for station in spec.stations[:-1]),
        "life": fmean(lives or [0]),
    }
    services = [component.preventive for component in components if component.preventive]
    repairs = [component.corrective for component in components if component.corrective]
    for name, jobs in (("service", services), ("repair", repairs)):
        outline[f"{name}_time"] = fmean([job.time.expected for job in jobs] or [0])
        outline[f"{name}_cost"] = fmean([job.cost for job in jobs] or [0])
    return outline


def _flattened_settings(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return nested settings under dotted keys, as numbers or text, without those that are None."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= _flattened_settings(value, f"{prefix}{key}.")
        elif value is not None:  # as text among numbers, it would stop the column from sorting
            flat[prefix + key] = value if isinstance(value, int | float | str) else str(value)
    return flat
