"""How much a gain depends on parameters that are known only so well.

The advice and today's practice run, both unchanged, on lines whose actual parameters are drawn from
the line file's `uncertainty`. The draws are a Latin hypercube (McKay, Beckman and Conover, 1979),
and each parameter keeps its mean over them. The variance between draws, less that within one, is
what the data leave open.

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
"""The number of the draws' first replication, which lies beyond those of the test."""
LEAST_FACTOR = 1e-4
"""The floor of a drawn factor, and of the drawn share of failures that come from wear."""
SHAPE_LIMITS = (0.3, 100)
COMMON_VARIANCE = 0.5
"""The share of the variance of a pattern's error that all components have in common."""
MOST_FAULT_CHANCE = 0.9
"""No draw raises a job's chance of planting a fault beyond this."""


class GainUncertainty(NamedTuple):
    """A GainUncertainty says how far a gain may be off because the parameters are uncertain."""

    deviation: float
    """The standard deviation of the gain, in money for each unit of time."""
    shares: dict[str, float]
    """Each type of component's share of the gain's variance, the largest first."""


class _Spreads(NamedTuple):
    """_Spreads holds the uncertainty that a line file states, for each type of component.

    `times`, `costs` and `faults` are [kinds of job, types].
    """

    rates: Array
    shapes: Array
    ages: Array
    """The age up to which the failure rate is known, as a multiple of the Weibull scale."""
    random_shares: Array
    """The standard error of the share of failures that ignore age."""
    restores: Array
    """The chance that a repair which is said to renew does not, or the reverse."""
    times: Array
    costs: Array
    faults: Array

    @property
    def uncertain_types(self) -> Array:
        """Whether each type of component has any uncertainty."""
        of_lives = self.rates + self.shapes + self.random_shares + self.restores
        of_jobs = (self.times + self.costs + self.faults).sum(axis=0)
        return np.asarray(of_lives + of_jobs > 0)


def _spreads_of(spec: Line) -> _Spreads:
    """Gather a line file's `uncertainty` into arrays, with 0 where it states none."""
    life_rows = []
    job_rows = []
    for member in types_of(spec):
        wear = member.spec.wear
        repair = member.spec.corrective
        life = (wear and wear.uncertainty) or LifeUncertainty()
        restores = (wear and repair and repair.uncertainty and repair.uncertainty.restores) or 0
        if wear and wear.scale:
            age = (life.age or wear.scale) / wear.scale
            life_rows.append((life.rate, life.shape, age, life.random or 0, restores))
        else:
            life_rows.append((life.rate, 0, 1, 0, restores))
        jobs = [getattr(member.spec, key) if wear else None for key in JOB_KEYS.values()]
        errors = [(job and job.uncertainty) or JobUncertainty() for job in jobs]
        job_rows.append([(error.time, error.cost, error.infant or 0) for error in errors])
    return _Spreads(*np.array(life_rows, float).T, *np.array(job_rows, float).T)


def is_uncertain(spec: Line) -> bool:
    """Return whether the line file states an uncertainty for any component that wears."""
    return bool(_spreads_of(spec).uncertain_types.any())


def gain_uncertainty(test: Experiment, advice: Rule) -> GainUncertainty:
    """Estimate how uncertain the gain of `advice` over today's practice is.

    The line must be one that `is_uncertain`.
    """
    experiment = test.quick(budget.PARAMETER_DRAW)
    settings = test.settings
    count = experiment.protocol.replications
    practice = Rule(practice=True)
    policies = {rule: RulePolicy(experiment.line, rule) for rule in (advice, practice)}

    def sample_under(rule: Rule, line: LineArrays, keys: Array) -> Sample:
        sample = simulate(line, policies[rule], keys, experiment.protocol.span, settings.threads)
        return test.variance_reduced(sample, rule)

    gains = []
    cost_changes = []
    for draw, line in enumerate(_drawn_lines(experiment.spec, experiment.line, settings.seed)):
        first = FIRST_REPLICATION + draw * count
        keys = keys_for(settings.seed, Use.TEST, range(first, first + count))
        advised = sample_under(advice, line, keys)
        today = sample_under(practice, line, keys)
        gains.append(advised.profit_rate - today.profit_rate)
        cost_changes.append(_costs_by_type(line, advised) - _costs_by_type(line, today))

    variances = _variance_between_draws(np.array(cost_changes))
    variances *= _spreads_of(experiment.spec).uncertain_types
    members = types_of(experiment.spec)
    largest_first = [k for k in np.argsort(-variances) if variances[k]]
    shares = {members[k].type_name: float(variances[k] / variances.sum()) for k in largest_first}
    return GainUncertainty(float(np.sqrt(_variance_between_draws(np.array(gains)))), shares)


def _drawn_lines(spec: Line, line: LineArrays, seed: int) -> list[LineArrays]:
    """Return lines that the records leave possible. A station's machines share their draws."""
    spreads = _spreads_of(spec)
    rng = np.random.default_rng(seed)
    types = line.components["type"]

    def strata(shape: tuple[int, ...]) -> Array:
        """Return [draws, *shape] probabilities, which are spread evenly over the draws."""
        middles = (np.arange(DRAWS) + 0.5) / DRAWS
        return np.moveaxis(rng.permuted(np.broadcast_to(middles, (*shape, DRAWS)), axis=-1), -1, 0)

    def correlated_strata(shape: tuple[int, ...]) -> Array:
        """Return [draws, *shape] probabilities with a part that is common to all types."""
        common = np.sqrt(COMMON_VARIANCE) * ndtri(strata((*shape[:-1], 1)))
        separate = np.sqrt(1 - COMMON_VARIANCE) * ndtri(strata(shape))
        return np.asarray(ndtr(common + separate))

    def gamma_factors(cvs: Array, chances: Array) -> Array:
        """Return each component's factors: gamma quantiles with mean 1 and its type's variation."""
        order = cvs.clip(1e-3) ** -2
        drawn = (gammaincinv(order, chances) / order).clip(LEAST_FACTOR)
        return np.where(cvs > 0, drawn / drawn.mean(axis=0), 1)[..., types]

    by_type = spreads.rates.shape
    by_job = spreads.times.shape
    lives = _WeibullLives(line, spreads)
    rate_factors = gamma_factors(spreads.rates, strata(by_type))
    shape_factors = np.exp(spreads.shapes * ndtri(correlated_strata(by_type)))[:, types]
    random_shares = lives.random_share_quantiles(correlated_strata(by_type)[:, types])
    flipped = (strata((1,)) < spreads.restores[types]) & _is_serviced(line)
    time_factors = gamma_factors(spreads.times, strata(by_job))
    cost_factors = gamma_factors(spreads.costs, strata(by_job))
    fault_factors = gamma_factors(spreads.faults, correlated_strata(by_job))

    lines = []
    for draw in range(DRAWS):
        # The first row of the table of jobs stands for waiting, and keeps a factor of 1.
        times = np.append(1, time_factors[draw])
        costs = np.append(1, cost_factors[draw])
        faults = np.append(1, fault_factors[draw])
        drawn_line = with_scaled_actuals(line, 1 / rate_factors[draw], times, costs)
        lives.put_into(
            drawn_line, rate_factors[draw], shape_factors[draw], random_shares[draw], flipped[draw]
        )
        chances = drawn_line.jobs["actual_fault"]["chance"]
        chances[:] = np.minimum(chances * faults, chances.clip(min=MOST_FAULT_CHANCE))
        lines.append(drawn_line)
    return lines


class _WeibullLives:
    """_WeibullLives varies each Weibull life about the age at which its hazard is best known."""

    def __init__(self, line: LineArrays, spreads: _Spreads) -> None:
        types = line.components["type"]
        actual = line.components["actual"]
        self.is_weibull = actual["weibull"]
        self.repair_renews = actual["repair_restores"] > 0.5
        self.shapes = np.where(self.is_weibull, actual["shape"], 1)
        scales = np.where(self.is_weibull, actual["scale"], 1)
        self.known_ages = spreads.ages[types] * scales
        self.random_errors = spreads.random_shares[types]

        ages = self.known_ages[:, None] * half_steps(1, 16)
        wear_hazards = ((ages / scales[:, None]) ** self.shapes[:, None]).clip(1e-300)
        hazards = wear_hazards + actual["random_rate"][:, None] * ages
        self.known_hazards = hazards[:, -1]
        self.random_shares = 1 - wear_hazards[:, -1] / self.known_hazards
        # The records fix the number of failures, so the other kind of repair needs another hazard.
        renewals = (failures_by(hazards, renews=True)[:, -1] / self.known_hazards).clip(0.1, 10)
        self.factors_if_flipped = np.where(self.repair_renews, renewals, 1 / renewals)

    def random_share_quantiles(self, chances: Array) -> Array:
        """Return these quantiles of the share of failures that ignore age, by a beta law."""
        mean = self.random_shares.clip(1e-6, 1 - 1e-6)
        count = (mean * (1 - mean) / self.random_errors.clip(1e-3) ** 2 - 1).clip(0.5)
        drawn = betaincinv(count * mean, count * (1 - mean), chances).clip(max=1 - LEAST_FACTOR)
        varies = (self.random_errors > 0) & (self.random_shares > 0)
        return np.where(varies, drawn, self.random_shares)

    def put_into(
        self,
        line: LineArrays,
        rate_factors: Array,
        shape_factors: Array,
        random_shares: Array,
        flipped: Array,
    ) -> None:
        """Give `line` the lives of one draw. Each array has an entry for each component.

        Where `flipped`, a repair that is said to renew does not, or the reverse.
        """
        hazards = self.known_hazards * rate_factors * np.where(flipped, self.factors_if_flipped, 1)
        drawn_shapes = (self.shapes * shape_factors).clip(*SHAPE_LIMITS)
        shapes = np.where(shape_factors == 1, self.shapes, drawn_shapes)
        log_wear_hazards = np.log((hazards * (1 - random_shares)).clip(1e-300))
        scales = self.known_ages * np.exp((-log_wear_hazards / shapes).clip(-14, 14))

        actual = line.components["actual"]
        weibull = self.is_weibull
        actual["shape"][weibull] = shapes[weibull]
        actual["scale"][weibull] = scales[weibull]
        actual["life"][weibull] = (scales * np.exp(gammaln(1 + 1 / shapes)))[weibull]
        actual["random_rate"][weibull] = (hazards * random_shares / self.known_ages)[weibull]
        actual["repair_restores"][flipped] = 1 - self.repair_renews[flipped]


def _is_serviced(line: LineArrays) -> Array:
    """Return whether today's practice renews each component. If not, it could age without end."""
    jobs = line.jobs[line.practice["job"]]
    renewed = jobs["component"][np.isin(jobs["kind"], (SERVICE, OVERHAUL))]
    return np.isin(np.arange(len(line.components)), renewed)


def _costs_by_type(line: LineArrays, sample: Sample) -> Array:
    """Return about what failures and services cost, as [replications, types of component].

    A failure's cost includes the output that is lost during its repair.
    """
    components = line.components
    repairs = line.jobs[components["repair"]]
    services = line.jobs[components["service"]]
    line_income = line.parameters.value / line.parameters.cycle
    machine_incomes = line_income * machine_loads(line) / line.stations["machines"]
    lost_output = repairs["actual_time"]["mean"] * machine_incomes[components["station"]]
    # Taking off the control variate of sudden failures leaves their expected number.
    failures = sample.components["failures"] - sample.controls[..., 1]
    costs = failures * (repairs["actual_cost"] + lost_output)
    costs += sample.jobs["started"][:, components["service"]] * services["actual_cost"]
    return np.array([np.bincount(components["type"], row) for row in costs])


def _variance_between_draws(values: Array) -> Array:
    """Return the variance over draws (axis 0), less the noise of their replications (axis 1)."""
    noise = values.var(axis=1, ddof=1).mean(axis=0) / values.shape[1]
    return np.asarray(values.mean(axis=1).var(axis=0, ddof=1) - noise).clip(0)
