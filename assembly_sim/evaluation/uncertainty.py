"""How much a gain hangs on figures that are known only so well.

The advice and today's practice run, both unchanged, on lines whose actual figures are drawn from
the line file's `uncertainty`. The draws are a Latin hypercube, and each keeps its figure's mean.
The variance between draws, less that within one, is what the data leave open.

The machines of a plant share their pattern of failure, so an error in it does not average out over
them. The draws of the shapes, the random failures and the faults therefore have a common part, and
one draw decides for all repairs whether they are as the file says.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, gammaincinv, gammaln, ndtr, ndtri

from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.model.activities import OVERHAUL, SERVICE
from assembly_sim.model.actual import with_scaled_actuals
from assembly_sim.model.equipment import JOB_KEYS
from assembly_sim.model.failure_counts import failures_by, half_steps
from assembly_sim.model.members import types_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import JobUncertainty, LifeUncertainty
from assembly_sim.model.timescales import machine_loads
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines import budget
from assembly_sim.sim.engines.rollout import Sample, simulate
from assembly_sim.sim.engines.seeds import Use, keys_for

DRAWS = 48
FIRST_REPLICATION = 3 * 10**6
LEAST_RATE, SHAPES = 1e-4, (0.3, 100)
SHARED = 0.5
"""The share of the variance of a pattern's error that all components have in common."""
MOST_FAULTS = 0.9


class GainUncertainty(NamedTuple):
    deviation: float
    """The standard deviation of the gain, in money for each unit of time."""
    shares: dict[str, float]
    """Of its variance, by component, the largest first."""


class Spreads(NamedTuple):
    """A line file's uncertainty by type of component; the last three also by kind of job."""

    rates: Array
    shapes: Array
    ages: Array
    """At which the rate is known, in scales."""
    randoms: Array
    restores: Array
    times: Array
    costs: Array
    faults: Array

    @property
    def unsure(self) -> Array:
        """Whether each type has any uncertainty."""
        of_jobs = (self.times + self.costs + self.faults).sum(axis=0)
        return np.asarray(self.rates + self.shapes + self.randoms + self.restores + of_jobs > 0)


def spreads_of(spec: Line) -> Spreads:
    lives, jobs = [], []
    for member in types_of(spec):
        wear, repair = member.spec.wear, member.spec.corrective
        life = (wear and wear.uncertainty) or LifeUncertainty()
        restores = (wear and repair and repair.uncertainty and repair.uncertainty.restores) or 0
        if wear and wear.scale:
            age = (life.age or wear.scale) / wear.scale
            lives.append((life.rate, life.shape, age, life.random or 0, restores))
        else:
            lives.append((life.rate, 0, 1, 0, restores))
        stated = (getattr(member.spec, key) if wear else None for key in JOB_KEYS.values())
        errors = [(job and job.uncertainty) or JobUncertainty() for job in stated]
        jobs.append([(error.time, error.cost, error.infant or 0) for error in errors])
    return Spreads(*np.array(lives, float).T, *np.array(jobs, float).T)


def is_uncertain(spec: Line) -> bool:
    return bool(spreads_of(spec).unsure.any())


def gain_uncertainty(test: Experiment, advice: Rule) -> GainUncertainty:
    """About what `advice` gains over the practice of a line that `is_uncertain`."""
    experiment, rules = (
        test.quick(budget.PARAMETER_DRAW),
        (advice, Rule(practice=True)),
    )
    count, policies = (
        experiment.protocol.replications,
        [RulePolicy(experiment.line, rule) for rule in rules],
    )
    gains, burdens = [], []
    for draw, line in enumerate(drawn_lines(experiment.spec, experiment.line, test.settings.seed)):
        first = FIRST_REPLICATION + draw * count
        keys = keys_for(test.settings.seed, Use.TEST, range(first, first + count))
        own, today = (
            test.variance_reduced(
                simulate(line, policy, keys, experiment.protocol.span, test.settings.threads), rule
            )
            for policy, rule in zip(policies, rules, strict=True)
        )
        gains.append(own.profit_rate - today.profit_rate)
        burdens.append(_burdens(line, own) - _burdens(line, today))
    variances = _between(np.array(burdens)) * spreads_of(experiment.spec).unsure
    names = types_of(experiment.spec)
    order = [k for k in np.argsort(-variances) if variances[k]]
    shares = {names[k].type_name: float(variances[k] / variances.sum()) for k in order}
    return GainUncertainty(float(np.sqrt(_between(np.array(gains)))), shares)


def drawn_lines(spec: Line, line: LineArrays, seed: int) -> list[LineArrays]:
    """Return lines that the records leave possible. A station's machines share their draws."""
    spreads, rng, types = spreads_of(spec), np.random.default_rng(seed), line.components["type"]

    def strata(shape: tuple[int, ...]) -> Array:
        """Return [draws, *shape] probabilities, which are spread evenly over the draws."""
        middles = (np.arange(DRAWS) + 0.5) / DRAWS
        return np.moveaxis(rng.permuted(np.broadcast_to(middles, (*shape, DRAWS)), axis=-1), -1, 0)

    def shared_strata(shape: tuple[int, ...]) -> Array:
        """Return such probabilities with a part that is common to all types."""
        common, separate = ndtri(strata((*shape[:-1], 1))), ndtri(strata(shape))
        return np.asarray(ndtr(np.sqrt(SHARED) * common + np.sqrt(1 - SHARED) * separate))

    def factors(cvs: Array, chances: Array) -> Array:
        order = cvs.clip(1e-3) ** -2
        drawn = (gammaincinv(order, chances) / order).clip(LEAST_RATE)
        return np.where(cvs > 0, drawn / drawn.mean(axis=0), 1)[..., types]

    of_types, of_jobs = spreads.rates.shape, spreads.times.shape
    wear = _DrawnWear(line, spreads)
    rates = factors(spreads.rates, strata(of_types))
    turns = np.exp(spreads.shapes * ndtri(shared_strata(of_types)))[:, types]
    random_shares = wear.random_shares(shared_strata(of_types)[:, types])
    other_repairs = (strata((1,)) < spreads.restores[types]) & _is_serviced(line)
    times, costs = (factors(cvs, strata(of_jobs)) for cvs in (spreads.times, spreads.costs))
    faults, lines = factors(spreads.faults, shared_strata(of_jobs)), []
    for draw in range(DRAWS):
        other = with_scaled_actuals(
            line, 1 / rates[draw], np.append(1, times[draw]), np.append(1, costs[draw])
        )
        wear.put_into(other, rates[draw], turns[draw], random_shares[draw], other_repairs[draw])
        chances = other.jobs["actual_fault"]["chance"]
        chances[:] = np.minimum(chances * np.append(1, faults[draw]), chances.clip(MOST_FAULTS))
        lines.append(other)
    return lines


class _DrawnWear:
    """Changes each Weibull life about the age at which its hazard is best known."""

    def __init__(self, line: LineArrays, spreads: Spreads) -> None:
        types, actual = line.components["type"], line.components["actual"]
        self.aged, self.renews = actual["weibull"], actual["repair_restores"] > 0.5
        self.shapes, scales = (np.where(self.aged, actual[key], 1) for key in ("shape", "scale"))
        self.ages, self.random_errors = spreads.ages[types] * scales, spreads.randoms[types]
        ages = self.ages[:, None] * half_steps(1, 16)
        worn = ((ages / scales[:, None]) ** self.shapes[:, None]).clip(1e-300)
        hazards = worn + actual["random_rate"][:, None] * ages
        self.hazards, self.random = hazards[:, -1], 1 - worn[:, -1] / hazards[:, -1]
        # The records fix the number of failures, so the other kind of repair needs another hazard.
        renewals = (failures_by(hazards, renews=True)[:, -1] / self.hazards).clip(0.1, 10)
        self.other_repair_factors = np.where(self.renews, renewals, 1 / renewals)

    def random_shares(self, chances: Array) -> Array:
        """Return these quantiles of the share of failures that ignore age, by a beta law."""
        mean = self.random.clip(1e-6, 1 - 1e-6)
        count = (mean * (1 - mean) / self.random_errors.clip(1e-3) ** 2 - 1).clip(0.5)
        drawn = betaincinv(count * mean, count * (1 - mean), chances).clip(max=1 - LEAST_RATE)
        return np.where((self.random_errors > 0) & (self.random > 0), drawn, self.random)

    def put_into(
        self, line: LineArrays, rates: Array, turns: Array, random: Array, other_repair: Array
    ) -> None:
        """Give `line` the lives of one draw. Each array has an entry for each component."""
        hazards = self.hazards * rates * np.where(other_repair, self.other_repair_factors, 1)
        shapes = np.where(turns == 1, self.shapes, (self.shapes * turns).clip(*SHAPES))
        log_worn = np.log((hazards * (1 - random)).clip(1e-300))
        scales = self.ages * np.exp((-log_worn / shapes).clip(-14, 14))
        life, aged = line.components["actual"], self.aged
        life["shape"][aged], life["scale"][aged] = shapes[aged], scales[aged]
        life["life"][aged] = (scales * np.exp(gammaln(1 + 1 / shapes)))[aged]
        life["random_rate"][aged] = (hazards * random / self.ages)[aged]
        life["repair_restores"][other_repair] = 1 - self.renews[other_repair]


def _is_serviced(line: LineArrays) -> Array:
    """Return whether today's practice renews each component. If not, it could age without end."""
    jobs = line.jobs[line.practice["job"]]
    renewed = jobs["component"][np.isin(jobs["kind"], (SERVICE, OVERHAUL))]
    return np.isin(np.arange(len(line.components)), renewed)


def _burdens(line: LineArrays, sample: Sample) -> Array:
    """[replications, types] about what their failures and services cost, lost parts included."""
    components, jobs = line.components, line.jobs
    stations = components["station"]
    income = (
        line.parameters.value
        / line.parameters.cycle
        * machine_loads(line)
        / line.stations["machines"]
    )
    repairs, services = jobs[components["repair"]], jobs[components["service"]]
    lost = repairs["actual_time"]["mean"] * income[stations]
    failures = sample.components["failures"] - sample.controls[..., 1]
    burdens = failures * (repairs["actual_cost"] + lost)
    burdens += sample.jobs["started"][:, components["service"]] * services["actual_cost"]
    return np.array([np.bincount(components["type"], row) for row in burdens])


def _between(values: Array) -> Array:
    """The variance over draws (axis 0), less what the replications of one (axis 1) explain."""
    noise = values.var(axis=1, ddof=1).mean(axis=0) / values.shape[1]
    return np.asarray(values.mean(axis=1).var(axis=0, ddof=1) - noise).clip(0)
