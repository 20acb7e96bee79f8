"""Setting a job's worth against its price, in the Python that both engines run."""

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import INSPECTION
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.sim.core.decisions.known import KnownState, counted_age
from assembly_sim.sim.core.decisions.legal import can_start
from assembly_sim.sim.core.rules.occasions import is_allowed
from assembly_sim.sim.core.rules.price import (
    length_of,
    look_up_worth,
    money_of,
    phase_now,
    price_of,
    take_survey,
)
from assembly_sim.sim.core.rules.records import RuleArrays, RuleBatch, rules_at

NOT_SURVEYED = -1.0
"""The stand-in for the result of `take_survey`, until a decision first needs it."""


def job_of_table(line: LineArrays, rules: RuleArrays, c: int, t: int) -> int:
    """Return the job on component c whose worths are in table t."""
    return 1 + rules.prices.tables[t].block * len(line.components) + c


def worth_of(
    line: LineArrays, known: KnownState, c: int, rules: RuleArrays, t: int, phase: int
) -> float:
    """Return what the job of table t is worth on component c now.

    The rule's `curiosity` multiplies an inspection's worth. For any other job, `haste` multiplies
    the level or age, and `thrift` is the power of the worth over the usual price.
    """
    parameters, component, rule = line.components[c], known.components[c], rules.components[c]
    table = rules.prices.tables[t]
    reading = component.expected
    if parameters.weibull:
        reading = counted_age(line, known, c) * line.parameters.quantum / parameters.stretch
    column_value = component.doubt if parameters.hidden else 1.0 * component.services
    if job_of_table(line, rules, c, t) == parameters.inspection:
        return rule.curiosity * look_up_worth(rules.prices, table, phase, reading, column_value)
    worth = look_up_worth(rules.prices, table, phase, reading * rule.haste, column_value)
    return worth if rule.thrift == 1 else table.usual * (worth / table.usual) ** rule.thrift


def best_offer(
    line: LineArrays, known: KnownState, c: int, rules: RuleArrays, phase: int, pending_loss: float
) -> tuple[int, float, float]:
    """Return the job on component c that gains most (or WAIT), its rank, and `pending_loss`.

    The rank is the gain for each unit of crew time. An inspection that pays comes first.
    `pending_loss` is the parts that the stops under way will lose, or NOT_SURVEYED until a price
    needs it. It is then worked out, which fills `rules.survey`.
    """
    prices, rule = rules.prices, rules.components[c]
    k = line.components[c].type
    action, best_gain, rank = WAIT, 0.0, 0.0
    for t in range(prices.first_table[k], prices.first_table[k + 1]):
        j = job_of_table(line, rules, c, t)
        worth = worth_of(line, known, c, rules, t, phase)
        # The money is a floor under the price, so most decisions need no survey.
        if worth > money_of(line, known, prices, j) and is_allowed(line, known, j, rule):
            if pending_loss < 0:
                pending_loss = take_survey(line, known, prices, rules.survey)
            gain = worth - price_of(line, known, prices, rules.survey, pending_loss, j, 0.0)
            if gain > best_gain:
                length = max(line.parameters.quantum, length_of(line, known, prices, j))
                action, best_gain, rank = j, gain, gain / length
                if line.jobs[j].kind == INSPECTION:
                    break
    return action, rank, pending_loss


def quote(
    line: LineArrays, known: KnownState, i: int, batch: RuleBatch, worths: Array, job_prices: Array
) -> None:
    """Fill row i of `worths` and `job_prices` for each planned job that a crew could start.

    Nothing is filled while no crew is on duty.
    """
    rules = rules_at(batch, i)
    prices = rules.prices
    phase = phase_now(known, prices)
    pending_loss = take_survey(line, known, prices, rules.survey)
    if not line.segments[known.floor.segment].crews:
        return
    for c in range(len(known.components)):
        k = line.components[c].type
        for t in range(prices.first_table[k], prices.first_table[k + 1]):
            j = job_of_table(line, rules, c, t)
            if can_start(line, known, j):
                worths[i, j] = worth_of(line, known, c, rules, t, phase)
                job_prices[i, j] = price_of(line, known, prices, rules.survey, pending_loss, j, 0.0)
