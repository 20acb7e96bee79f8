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
    look_up,
    money_of,
    phase_now,
    price_of,
    take_survey,
)
from assembly_sim.sim.core.rules.records import RuleArrays, RuleBatch, rules_at


def job_of(line: LineArrays, rules: RuleArrays, c: int, t: int) -> int:
    """The job on component c that table t is about."""
    return 1 + rules.prices.tables[t].block * len(line.components) + c


def worth_of(
    line: LineArrays, known: KnownState, c: int, rules: RuleArrays, t: int, phase: int
) -> float:
    """Of the job of table t."""
    parameters, component, own = line.components[c], known.components[c], rules.components[c]
    table, reading = rules.prices.tables[t], component.expected
    if parameters.weibull:
        reading = counted_age(line, known, c) * line.parameters.quantum / parameters.stretch
    across = component.doubt if parameters.hidden else 1.0 * component.services
    if job_of(line, rules, c, t) == parameters.inspection:
        return own.curiosity * look_up(rules.prices, table, phase, reading, across)
    worth = look_up(rules.prices, table, phase, reading * own.haste, across)
    return worth if own.thrift == 1 else table.usual * (worth / table.usual) ** own.thrift


def best_offer(
    line: LineArrays, known: KnownState, c: int, rules: RuleArrays, phase: int, pending: float
) -> tuple[int, float, float]:
    """The job on component c that gains most, or WAIT; and its gain for each unit of crew time.

    An inspection that pays comes first. `pending` is what `take_survey` gave, or negative if that
    is yet to be called, and it is handed back.
    """
    prices, k = rules.prices, line.components[c].type
    action, most, rank = WAIT, 0.0, 0.0
    for t in range(prices.first_table[k], prices.first_table[k + 1]):
        j, worth = job_of(line, rules, c, t), worth_of(line, known, c, rules, t, phase)
        if worth > money_of(line, known, prices, j) and is_allowed(
            line, known, j, rules.components[c]
        ):
            if pending < 0:
                pending = take_survey(line, known, prices, rules.survey)
            gain = worth - price_of(line, known, prices, rules.survey, pending, j, 0.0)
            if gain > most:
                length = max(line.parameters.quantum, length_of(line, known, prices, j))
                action, most, rank = j, gain, gain / length
                if line.jobs[j].kind == INSPECTION:
                    break
    return action, rank, pending


def quote(
    line: LineArrays, known: KnownState, i: int, batch: RuleBatch, worths: Array, asked: Array
) -> None:
    """Fill row i of `worths` and `asked` with the worth and the price of each possible job."""
    rules = rules_at(batch, i)
    prices = rules.prices
    phase, pending = phase_now(known, prices), take_survey(line, known, prices, rules.survey)
    if not line.segments[known.floor.segment].crews:
        return
    for c in range(len(known.components)):
        k = line.components[c].type
        for t in range(prices.first_table[k], prices.first_table[k + 1]):
            j = job_of(line, rules, c, t)
            if can_start(line, known, j):
                worths[i, j] = worth_of(line, known, c, rules, t, phase)
                asked[i, j] = price_of(line, known, prices, rules.survey, pending, j, 0.0)
