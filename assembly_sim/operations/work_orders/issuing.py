"""From today, a policy and the planner's wishes to a whole schedule."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.model.units import conversion
from assembly_sim.operations.work_orders.agents_dates import with_agents_dates
from assembly_sim.operations.work_orders.orders import Order, Review, Schedule, name_of
from assembly_sim.operations.work_orders.pinning import Pin
from assembly_sim.operations.work_orders.planning import Planning
from assembly_sim.operations.work_orders.review import Previous, give_ids, outcomes, review_of
from assembly_sim.operations.work_orders.task_cards import assignment, cards
from assembly_sim.operations.work_orders.today import Today
from assembly_sim.operations.work_orders.wording import NOT_IN_TIME, Wording
from assembly_sim.operations.work_orders.work_list import futures_for, with_risks, work_list
from assembly_sim.support.progress import Progress
from assembly_sim.training.trained import Trained

EDITIONS_A_DAY = 100
"""A calendar replaces an event only by one of a higher sequence, which so grows with the date."""
GREEDY = (
    "The policy also moves single tasks as loads change, which no card can hold: ask `recommend`."
)


def goes_by_prices(run: Path, trained: Trained) -> bool:
    """Unless the policy is today's practice, plans nothing, or is a rule that the user named."""
    rule, folder = trained.baselines.best, RunFolder(run.parent if run.is_file() else run)
    if "maintenance" in trained.weights or rule.prices:
        return True
    was_found = not folder.is_finished or "best_rule" in folder.read_scores()
    return was_found and not rule.name.startswith(("practice", "run_to_failure"))


def schedule_of(
    trained: Trained,
    by_prices: bool,
    today: Today,
    days: float,
    pins: Sequence[Pin],
    last: Previous | None,
    futures: int | None,
    seed: int,
    progress: Progress,
) -> Schedule:
    """Raises InputError for a pin that cannot be met, or if it would take long."""
    spec, rule, line, outset = trained.spec, trained.baselines.best, trained.arrays(), today.outset
    count = futures_for(line, conversion("min", spec.time_unit), days, futures)
    progress.begin("Pricing the jobs")
    planning = Planning(spec, line, rule, by_prices)
    listed = work_list(planning, outset, days, pins)
    progress.begin("Simulating the futures")
    if "maintenance" in trained.weights:
        from assembly_sim.training.devices import torch_threads  # a rule needs no torch

        agents = trained.policy(outset.line)
        with torch_threads(trained.settings.train.torch_threads):
            listed = with_agents_dates(planning, outset, listed, pins, agents, count, seed)
    listed = with_risks(planning, outset, listed, count, seed)
    wording = Wording(planning, listed, today.date, today.dated, outset.doubts)
    orders = wording.orders()
    found = outcomes(last, today.history, orders, today.date) if last else []
    is_standing = [one.start is None and not one.waits_for for one in listed.entries]
    cancelled = give_ids(orders, is_standing, spec.name, last, found)
    _attach_open_orders(orders, today)
    sequence = EDITIONS_A_DAY * max(0, (today.date - datetime(2000, 1, 1)).days)
    schedule = Schedule(
        line=spec.name,
        policy=trained.name,
        by_prices=planning.by_prices,
        start=wording.date(0).isoformat(),
        end=wording.date(listed.diary.length).isoformat(),
        time_zone=spec.calendar.time_zone if spec.calendar else None,
        sequence=max(sequence, last.sequence + 1 if last else 0),
        futures=count,
        jobs=orders,
        other_days={
            order["id"]: wording.other_days(one)
            for order, one in zip(orders, listed.entries, strict=True)
            if one.other_days
        },
        windows=wording.windows(),
        closed=wording.closed(),
        expected_failures=listed.failures.round(4).tolist(),
        assignment=assignment(spec, line, rule),
        cards=list(cards(spec, line, rule)),
        open_orders=today.open_orders,
        cancelled=cancelled,
        notes=[*today.notes, *[GREEDY] * (rule.greedy_gain is not None), *wording.warnings()],
    )
    schedule["notes"].sort(key=lambda note: not note.startswith(NOT_IN_TIME))
    if last:
        schedule["review"] = review = review_of(last, found, today.history, today.date)
        schedule["notes"] += _about_failures(review)
    if today.open_orders:
        names = dict.fromkeys(map(name_of, today.open_orders))
        schedule["notes"].append(
            f"Open orders in the log: {abridged_list(list(names))}. Use them for "
            "the jobs that name them, "
            "and raise no second one."
        )
    return schedule


def _attach_open_orders(orders: Sequence[Order], today: Today) -> None:
    """Each to the first job that it may stand for."""
    for one in today.open_orders:
        for order in orders:
            is_its = order["machine"] == one["machine"] and one["component"] in (
                "",
                order["component"],
            )
            if is_its and not order["open_order"] and order["job"] != "inspection":
                order["open_order"] = ", ".join(filter(None, (one["status"], one["date"])))
                order["reason"] += f" It has an open order: {order['open_order']}."
                break


def _about_failures(review: Review) -> Iterator[str]:
    if review["fit_again"] and (own := review["failures"]) and (whole := review["all_failures"]):
        counts = dict.fromkeys(
            f"{one['logged']} since {one['since'][:10]}, against {one['expected']:.1f} expected"
            for one in (own, whole)
        )
        yield (
            f"Warning: it is time to fit again. The log's failures are {'; and '.join(counts)}. "
            "Run fit with line_file=, and evaluate on the line that it writes."
        )
