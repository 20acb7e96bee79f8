"""How a component fails, in plain words, with how sure the records make each statement."""

from collections.abc import Iterator
from typing import NamedTuple

from assembly_sim.calibration.failure_model import CLEAR, LIKELY, FailureModel
from assembly_sim.model.units import conversion, unit_of
from assembly_sim.reports.pages.wording import number

JOB_WORDS = {"preventive": "service", "overhaul": "overhaul", "corrective": "repair"}
TRENDS = {
    "rising": "Its failures have a rising trend: they come ever faster over the log.",
    "falling": "Its failures have a falling trend: they have grown rarer over the log.",
    "none": "Its failures show no clear trend over the log.",
    "unknown": "It has too few failures on record to show a trend.",
}


class ShownUnit(NamedTuple):
    """A ShownUnit is the unit in which a page gives ages.

    A time in the records' unit is multiplied by `factor` to get it.
    """

    name: str
    factor: float

    @classmethod
    def of(cls, time_unit: str | None) -> "ShownUnit":
        """Return hours in place of seconds or minutes, and else the records' own unit."""
        if unit_of(time_unit or "") in ("s", "min"):
            return cls("h", conversion(time_unit, "h"))
        return cls(time_unit or "units", 1.0)

    def words(self, time: float) -> str:
        """Return a time of the records as text in this unit, to two significant digits."""
        return f"{number(float(f'{time * self.factor:.2g}'), 2)} {self.name}"


def how_it_fails(model: FailureModel, unit: ShownUnit, is_log: bool) -> str:
    """Return a paragraph about one component."""
    sentences = [
        *_wear_sentences(model, unit),
        *_repair_sentences(model),
        *_planted_fault_sentences(model, unit),
    ]
    if is_log:
        sentences.append(TRENDS[model.trend])
    return " ".join(sentences)


def _wear_sentences(model: FailureModel, unit: ShownUnit) -> Iterator[str]:
    """Yield sentences on whether the component wears out, and whether it fails at random."""
    no_wear = model.chances.no_wear or 0
    if no_wear > LIKELY:
        yield f"Its failures do not grow likelier with age ({_how_sure(no_wear)})."
        yield "A service does not prevent such failures; `improve` says what fewer would be worth."
        return
    yield f"It wears out ({_how_sure(1 - no_wear)})."
    yield f"By an age of {unit.words(model.scale)}, wear has failed 63% of its kind."
    if model.random_rate:
        gap = unit.words(1 / model.random_rate)
        sureness = _how_sure(model.chances.random)
        yield f"It also fails at random, whatever its age, once in {gap} ({sureness})."


def _repair_sentences(model: FailureModel) -> Iterator[str]:
    """Yield sentences on whether a repair renews the component, if it wears and that was fitted."""
    minimal = model.chances.minimal_repair
    if minimal is None or (model.chances.no_wear or 0) > LIKELY:
        return
    if minimal <= LIKELY:
        yield f"A repair makes it as new ({_how_sure(1 - minimal)})."
        return
    yield f"A repair leaves it as worn as it was ({_how_sure(minimal)})."
    if model.repair_restores == 1:
        yield "With no services on record to bear that out, the line file lets a repair renew."


def _planted_fault_sentences(model: FailureModel, unit: ShownUnit) -> Iterator[str]:
    for job, fault in model.faults.items():
        if job == "overhaul" and job in model.errors.faults:  # it was fitted with the services
            continue
        sureness = _how_sure(model.chance_of_fault(job))
        yield (
            f"{fault.chance:.0%} of its {JOB_WORDS[job]}s plant a fault, "
            f"which fails after about {unit.words(fault.life)} ({sureness})."
        )


def _how_sure(chance: float | None) -> str:
    """Return words for a posterior probability. None stands for what the user has stated."""
    if chance is None:
        return "as stated"
    return "clear" if chance >= CLEAR else f"{chance:.0%} likely"
