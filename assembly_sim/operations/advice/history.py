"""A component's past jobs in a state file: the keys that a policy needs, and their defaults."""

from collections.abc import Iterator
from itertools import compress, product

from assembly_sim.io.states.spec import StationNow
from assembly_sim.model.members import Member
from assembly_sim.model.plant_spec import PracticeEntry
from assembly_sim.model.practice import PRACTICE_JOB_KEYS, practised
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Component
from assembly_sim.policies.rules.rule import Rule

KEY_MEANINGS = {
    "run_time": "the wear time since the last job",
    "run_since_service": "the wear time since the last service or overhaul",
    "since_job": "the time since the last job",
    "since_service": "the time since the last planned job began",
    "since_overhaul": "the time since the last overhaul began",
    "parts": "the parts made since the last job",
    "since_inspection": "the time since the last inspection began",
    "run_since_inspection": "the wear time since the last inspection or job",
    "parts_since_inspection": "the parts made since the last inspection or job",
}
INSPECTION_HISTORY = ("since_inspection", "run_since_inspection", "parts_since_inspection")
PLANNED = ("service", "overhaul")


def repair_leaves_wear(spec: Component) -> bool:
    """Return whether a repair leaves some of the component's wear."""
    return bool(spec.corrective and spec.corrective.restores < 1)


def counts_from_service(spec: Component) -> bool:
    """Return whether a rule's interval runs on through the component's repairs."""
    return bool(spec.corrective and not spec.corrective.surely_renews)


def plants_faults(spec: Component) -> bool:
    """Return whether any of the component's jobs may plant a fault."""
    jobs = spec.preventive, spec.overhaul, spec.corrective, spec.inspection
    return any(job and job.infant and job.infant.chance for job in jobs)


def binding_entries(
    spec: Line, member: Member, rule: Rule
) -> Iterator[tuple[str, PracticeEntry, float]]:
    """Yield each of a component's practice jobs that `rule` may put off only so far.

    Each comes as its kind, its entry, and the most times its interval that may pass.
    """
    stretch = 1 if rule.practice else (rule.stretch and rule.stretch[member.type])
    for entry, (kind, key) in product(spec.practice, PRACTICE_JOB_KEYS.items()):
        if (entry.required or stretch) and practised([member], getattr(entry, kind), key):
            yield kind, entry, 1 if entry.required else stretch or 1


def practice_entry_keys(spec: Component, kind: str) -> tuple[str, ...]:
    """Return the state keys that a practice entry's `every`, `after` and `after_parts` go by."""
    if kind == "inspect":
        return INSPECTION_HISTORY
    return f"since_{kind}", "run_since_service" if repair_leaves_wear(spec) else "run_time", "parts"


def history_keys(spec: Line, member: Member, rule: Rule) -> dict[str, str]:
    """Return the keys that a rule needs beyond a component's wear, each with who needs it."""
    keys = {}
    if rule.ages and rule.ages[member.type]:
        keys["run_time"] = "This run's rule"
    if rule.intervals:
        key = "since_service" if counts_from_service(member.spec) else "since_job"
        keys[key] = "This run's rule"
    for kind, entry, stretch in binding_entries(spec, member, rule):
        reader = "Today's practice" if stretch == 1 else "The limit on its interval"
        limits = entry.every, entry.after, entry.after_parts
        for key in compress(practice_entry_keys(member.spec, kind), limits):
            keys[key] = "A required job" if entry.required else keys.get(key, reader)
    return keys


def missing_history(
    spec: Line, member: Member, now: StationNow, rule: Rule, mending: str | None
) -> Iterator[tuple[str, str]]:
    """Yield each key that the rule needs and the state lacks, with the remedy.

    `mending` is the service, overhaul or repair that is under way or awaited. The keys that it
    will reset are not needed.
    """
    reset = set()
    if mending:
        reset = {"run_time", "since_job", "parts", "run_since_inspection", "parts_since_inspection"}
    if mending in PLANNED:
        reset |= {"run_since_service", "since_service", f"since_{mending}"}
    elif mending and repair_leaves_wear(member.spec):
        reset.remove("parts")
    if mending and not repair_leaves_wear(member.spec):
        # Only a required or capped job needs its date while the component is down.
        entries = binding_entries(spec, member, rule)
        if not any(entry.required or stretch > 1 for _, entry, stretch in entries):
            return
    for key, reader in history_keys(spec, member, rule).items():
        is_stated = getattr(now, key) is not None or (key == "run_time" and now.age is not None)
        if key == "run_since_service":
            is_stated = _stated_run_since_service(member.spec, now) is not None
        if not is_stated and key not in reset:
            yield key, f"is missing. {reader} goes by {KEY_MEANINGS[key]}"


def history_problems(spec: Component, now: StationNow) -> Iterator[tuple[str, str]]:
    """Yield each key about past jobs that cannot be true, and why."""
    keys = {"service": "preventive", "repair": "corrective"}
    if now.last_job and now.last_job != "none":
        key = keys.get(now.last_job, now.last_job)
        if not (spec.wear and getattr(spec, key)):
            yield "last_job", f"cannot be {now.last_job}: the line file has no `{key}` here"
    if now.run_since_service is not None and now.run_since_service < (now.run_time or 0):
        yield "run_since_service", "is less than `run_time`, which counts from any job. Correct one"


def _stated_run_since_service(spec: Component, now: StationNow) -> float | None:
    """Return the wear time since the last service, if the state gives it or other keys imply it."""
    if now.run_since_service is not None:
        return now.run_since_service
    if now.last_job in (*PLANNED, "none"):
        return now.age if now.run_time is None else now.run_time
    is_minimal = spec.corrective and spec.corrective.restores == 0
    leaves_age = spec.preventive and spec.preventive.restores < 1
    is_aged = spec.wear and spec.wear.model == "weibull"
    return now.age if is_aged and is_minimal and not leaves_age else None


def wear_times(spec: Component, now: StationNow, busy_share: float) -> tuple[float, float]:
    """Return the wear times since the last job and since the last service, with their defaults.

    `busy_share` is the share of all time for which the wear clock usually runs.
    """
    since_service = _stated_run_since_service(spec, now)
    run_time = now.run_time
    if run_time is None:
        bounds = [now.age or 0.0, since_service]
        if (
            repair_leaves_wear(spec)
            and now.since_job is not None
            and spec.wear
            and not spec.wear.is_hidden
        ):
            bounds.append(now.since_job * busy_share)  # a repair has left some of the age
        run_time = min(time for time in bounds if time is not None)
    if since_service is None:
        estimate = (now.since_service or 0) * busy_share if counts_from_service(spec) else 0
        since_service = max(run_time, estimate)
    return run_time, since_service


def last_job_of(spec: Component, now: StationNow) -> str:
    """Return the kind of the last job: as stated, or else a planned one unless the times differ."""
    if now.last_job:
        return now.last_job
    run_time = now.age if now.run_time is None else now.run_time
    was_repaired = run_time is not None and run_time < (_stated_run_since_service(spec, now) or 0)
    if was_repaired or not (spec.preventive or spec.overhaul):
        return "repair"
    return "service" if spec.preventive else "overhaul"


def assumed_history(member: Member, now: StationNow) -> Iterator[str]:
    """Yield the defaults about a component's past jobs that may sway the advice."""
    spec, name = member.spec, member.name
    is_planned = spec.preventive or spec.overhaul
    if counts_from_service(spec) and is_planned and _stated_run_since_service(spec, now) is None:
        if now.since_service is None:
            yield f"{name} has no `run_since_service`, so its interval counts from its last job."
        else:
            yield f"{name} has no `run_since_service`, so that is estimated from `since_service`."
    if plants_faults(spec) and now.last_job is None:
        yield f"{name} has no `last_job`, so that is taken to be its {last_job_of(spec, now)}."
