"""Each migration takes stored content from one version to the next. `formats.py` chains them.

A migration spells out the names and values of its time, and is never edited once released. To add a
setting or a field of the state, append one that fills in the old behaviour. The number at the end
of a name is the version that it belongs to.
"""

import io
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from assembly_sim.io.lines.line_file import parse_line
from assembly_sim.model.arrays import arrays_of
from assembly_sim.model.graph import graph_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array, named_fields
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import cycle_time, life_in_cycles

Content = dict[str, Any]

VARIANTS_1 = ["normal", "cover", "quick cover", "cover upstream", "relieve", "ease"]
STEP_1 = ("rows", "legal", "actions", "rewards", "discounts", "luck", "last", "explored")
STATION_1 = {
    "stations": "tasks variant finished ledger.moves",
    "buffers": "backlog head tail",
    "machines": "activity since part finished spoiling ideal_time work_time work_left work_due "
    "changeover_owed wear_due job_started job_due time_stream.position scrap_stream.position "
    "ledger.time_in ledger.operations ledger.spoiled ledger.ideal_time ledger.lost",
    "components": "level age_from step_at shock_at wear_rate services base_age life "
    "wear_key.position wear_stream.position shock_stream.position "
    "ledger.failures ledger.step_luck ledger.failure_luck ledger.job_luck",
}
"""The fields of version 1's single record for a station, by the record that has them now."""
JOBS_1 = ("service", "repair", "overhaul")
WAITING_1 = 5
"""The first activity of version 1 in which a machine was down. The next three were `JOBS_1`."""

UNUSED_3 = (
    "stops.at stops.stream.position deliveries.ordered spares.on_hand spares.wanted spares.counted "
    "spares.stream.position spares.ledger.used spares.ledger.ordered spares.ledger.stock_time"
)
ADDED_3 = (
    ("parts.work_had", 0, "loss"),
    ("machines.since", 0, "stop_left job_access job_left job_worked ledger.watched"),
    ("machines.since", np.inf, "remind_count"),
    ("machines.since", -np.inf, "job_ended"),
    ("machines.job", 0, "access_stream.position ledger.stops"),
    ("components.level", 0, "parts_from parts_looked reading_stream.position"),
    ("components.life", 0, "belief_at read_at looked_at"),
    ("components.life", np.inf, "remind_at sense_at"),
    ("components.life", -np.inf, "serviced overhauled inspected"),
    ("floor.now", 0, "hours_counted held_until ledger.open_time ledger.duty_time"),
    ("floor.now", np.inf, "spell_due order_due order_left delivery_due"),
    ("floor.mix", 0, "spell orders order_stream.position ledger.orders ledger.lost_orders"),
    ("floor.asking", 0, "closed"),
)
"""The fields that version 3 added, as `_filled_fields` takes them."""

ADDED_6 = (
    ("parts.work_had", 0, "sorted_out"),
    ("machines.since", 0, "setup_end ledger.rework_cost"),
    ("machines.job", 0, "stage rework_stream.position"),
    ("machines.job", 0, "ledger.setups ledger.reworked ledger.rejected"),
    ("machines.job", -1, "model"),
    ("floor.mix", 0, "batch_model batch_left feeder_stream.position ledger.fed ledger.joined"),
)
ADDED_7 = (
    ("components.level", 0, "level_at_failure shown_at_failure last_job"),
    ("components.life", np.inf, "random_at fault_at"),
)
RENAMED_9 = {
    "floor.asking": "floor.at_decision",
    "floor.spell": "floor.segment",
    "floor.spell_due": "floor.segment_due",
    "floor.mix_luck": "floor.mix_control",
    "components.ledger.step_luck": "components.ledger.step_control",
    "components.ledger.failure_luck": "components.ledger.failure_control",
    "components.ledger.job_luck": "components.ledger.job_control",
    "luck": "controls",
}
ADDED_10 = (("floor.mix", -1, "asker"), ("stations.tasks", 0, "card.pass_below card.keep_from"))
GONE_4 = ("plant_share", "stretch", "stretch_share", "grow", "imitation_softness")
SIZES_5 = ("features", "steps", "lines", "discount_time", "episode_time", "any_date")


def add_start(settings: Content) -> Content:
    """Take settings from version 1 to 2, which has `eval.start`."""
    return settings | {"eval": settings["eval"] | {"start": None}}


def add_head_starts(settings: Content) -> Content:
    """Take settings from version 2 to 3, which adds keys to the learner of a training run.

    The values that it fills in keep the old behaviour.
    """
    if "learner" not in settings:
        return settings
    added = {
        "plant_share": 1,
        "stretch": None,
        "stretch_share": 0.3,
        "wait_share": 0.4,
        "dawdling": {"chance": 0.7, "share": 0.5},
        "imitation": {"start": 0, "end": 0, "share": 1},
        "imitation_softness": 0.02,
    }
    return settings | {"start_from": None, "learner": settings["learner"] | added}


def start_from_advice(settings: Content) -> Content:
    """Take settings from version 3 to 4, dropping the keys in `GONE_4`.

    Advice, which is the action that a rule suggests to the agents, is turned off.
    """
    if "learner" not in settings:
        return settings
    learner = {key: value for key, value in settings["learner"].items() if key not in GONE_4}
    learner |= {"advice": False, "margin": {"start": 0, "share": 1}, "margins": [0]}
    learner["centre"] = bool(learner["centre"])
    return settings | {"learner": learner, "train": settings["train"] | {"stop_early": False}}


def split_by_length_of_life(settings: Content) -> Content:
    """Take settings from version 4 to 5, which drops the learner's `margin`.

    It adds `reads_advice` and `centre_slowly`, with the values that keep version 4's behaviour.
    """
    if "learner" not in settings:
        return settings
    learner = {key: value for key, value in settings["learner"].items() if key != "margin"}
    network = learner["network"] | {"reads_advice": learner["advice"]}
    return settings | {"learner": learner | {"network": network, "centre_slowly": True}}


def add_margins(policy: Content) -> Content:
    """Take a policy from version 2 to 3, adding an empty `margins`.

    A margin is the lead that an agent's own choice needs over the action that a rule advises.
    """
    return policy | {"margins": {}}


def add_drops_cards(policy: Content) -> Content:
    """Take a policy from version 3 to 4. Its rule shared no task, so it had no cards to drop."""
    return policy | {"drops_cards": False}


def name_plans_and_features(policy: Content) -> Content:
    """Take a policy from version 1 to 2, which names its plans and the version of its features."""
    spec = parse_line(policy["line"])
    plans = {
        "bases": ["home", "balance"],
        "variants": VARIANTS_1,
        "stations": [station.name for station in spec.stations],
        "tasks": {model: list(graph_of(spec, model).names) for model in spec.models},
        "table": policy["plans"],
    }
    return policy | {"plans": plans, "features": 1}


def name_training_state(resume: Content) -> Content:
    """Take a stopped run from version 1 to 2, which stores each field under its name."""
    import torch  # loaded already, with the file

    run = resume["run"]
    old = resume["trainer"]
    line = arrays_of(parse_line(run["line"]), run["plans"].numpy())
    arrays = dict(np.load(io.BytesIO(old["lines"].numpy().tobytes())))
    ends = arrays.pop("ends")
    step, episodes = old["counts"]
    trainer = {
        "sizes": _sizes_1(line, run["settings"], len(ends)),
        "step": step,
        "episodes": episodes,
        "ends": torch.from_numpy(ends),
        "running": dict(zip(("profit", "time"), old["running"], strict=True)),
        "lines": {name: torch.from_numpy(a.copy()) for name, a in _state_1(line, arrays).items()},
        "agents": {role: _agent_1(agent) for role, agent in old["agents"].items()},
    }
    return {
        "run": {"format": 1, **run},
        "trainer": trainer,
        "selection": {"protocol": None, "points": resume["points"]},
        "figures": resume.get("figures", {}),
    }


def add_plant_state(resume: Content) -> Content:
    """Take a stopped run from version 2 to 3.

    Its line was always open, always had orders, and had no stops or spares.
    """
    import torch

    state = dict(resume["trainer"]["lines"])
    started = state.pop("machines.job_started")
    state |= {"machines.job_number": started - 2**53, "machines.job_resumed": started}
    state |= _filled_fields(state, ADDED_3)
    zero = torch.zeros_like(state["floor.mix"])[:, None]
    state |= dict.fromkeys(UNUSED_3.split(), zero) | {"deliveries.due": zero + np.inf}
    state |= {"beliefs": zero[:, None], "components.shown": state["components.level"]}
    state["jobs.ledger.surcharge"] = torch.zeros_like(state["jobs.ledger.started"]).double()
    state["machines.ledger.time_in"] = torch.nn.functional.pad(
        state["machines.ledger.time_in"], (0, 5)
    )
    return resume | {"trainer": resume["trainer"] | {"lines": state}}


def add_advice(resume: Content) -> Content:
    """Take a stopped run from version 3 to 4, marking each step as having no action from a rule."""

    def unadvised(step: Content) -> Content:
        return step | {"advised": 0 * step["actions"] - 1}

    agents = _with_changed_steps(resume["trainer"]["agents"], unadvised)
    return resume | {"trainer": resume["trainer"] | {"agents": agents}}


def drop_the_teacher(resume: Content) -> Content:
    """Take a stopped run from version 4 to 5, which stores no rule's advice with its steps.

    A run that was still training on only a part of the line goes on from the weights learned there.
    """

    def unadvised(step: Content) -> Content:
        return {name: values for name, values in step.items() if name != "advised"}

    old = resume["trainer"]
    agents = {}
    for role, agent in old["agents"].items():
        learned = (resume.get("stretch") or old)["agents"].get(role, agent)
        agents[role] = agent | {key: learned[key] for key in learned.keys() & {"network", "target"}}
        if "replay" in agent:
            target, decay = agent["means"]["target"], agent["means"]["decay"]
            means = {"level": target / max(decay, 1e-6), "decay": decay}
            agents[role] |= {"replay": unadvised(agent["replay"]), "means": means}
        else:
            agents[role] |= {"steps": list(map(unadvised, agent["steps"]))}
    sizes = {key: value for key, value in old["sizes"].items() if key in SIZES_5}
    points = [
        point | {"margins": dict.fromkeys(point["weights"], 0.0)}
        for point in resume["selection"]["points"]
    ]
    return resume | {
        "trainer": old | {"sizes": sizes, "steps": sizes["steps"], "agents": agents},
        "selection": resume["selection"] | {"points": points},
    }


def add_assembly(resume: Content) -> Content:
    """Take a stopped run from version 5 to 6. It had no feeders, rework, batches or set-ups."""
    state = dict(resume["trainer"]["lines"])
    state |= _filled_fields(state, ADDED_6)
    return resume | {"trainer": resume["trainer"] | {"lines": state}}


def add_failure_patterns(resume: Content) -> Content:
    """Take a stopped run from version 6 to 7.

    In version 6 every job renewed, nothing failed at random, and no job planted a fault.
    """
    import torch

    state = dict(resume["trainer"]["lines"])
    for like, value, names in ADDED_7:
        for name in names.split():
            state[f"components.{name}"] = torch.full_like(state[like], value)
    state["components.service_from"] = state["components.age_from"]
    return resume | {"trainer": resume["trainer"] | {"lines": state}}


def train_in_one_round(resume: Content) -> Content:
    """Take a stopped run from version 7 to 8. Each agent's averaged weights start as they are."""
    old = resume["trainer"]
    sizes = dict(old["sizes"])
    sizes["trial_steps"] = sizes.pop("first_round", 0)
    averages = {role: agent["network"] for role, agent in old["agents"].items()}
    return resume | {"trainer": old | {"sizes": sizes, "averages": averages}}


def rename_state_fields(resume: Content) -> Content:
    """Take a stopped run from version 8 to 9, which renames fields of the state and the steps."""

    def renamed(fields: Content) -> Content:
        return {RENAMED_9.get(name, name): values for name, values in fields.items()}

    trainer = resume["trainer"]
    agents = _with_changed_steps(trainer["agents"], renamed)
    return resume | {"trainer": trainer | {"lines": renamed(trainer["lines"]), "agents": agents}}


def add_shared_tasks(resume: Content) -> Content:
    """Take a stopped run from version 9 to 10. Its stations shared no task."""
    import torch

    state = dict(resume["trainer"]["lines"])
    state |= _filled_fields(state, ADDED_10)
    state["stations.card.pace"] = torch.ones_like(state["stations.tasks"], dtype=torch.float64)
    state["stations.card.lot_moves"] = 0 * state["stations.card.pace"]
    state["shared"] = torch.full_like(state["loads"], -1, dtype=torch.int64)
    return resume | {"trainer": resume["trainer"] | {"lines": state}}


def _filled_fields(state: Content, added: Iterable[tuple[str, float, str]]) -> Content:
    """Return new fields for the state, each filled with one value.

    An entry of `added` has an old field of the same record and type, the value, and the new names.
    """
    import torch

    fields = {}
    for like, value, names in added:
        record = like.partition(".")[0]
        for name in names.split():
            fields[f"{record}.{name}"] = torch.full_like(state[like], value)
    return fields


def _with_changed_steps(agents: Content, change: Callable[[Content], Content]) -> Content:
    """Return the agents with `change` applied to each one's replay, or to each of its steps."""
    changed = {}
    for role, agent in agents.items():
        if "replay" in agent:
            changed[role] = agent | {"replay": change(agent["replay"])}
        else:
            changed[role] = agent | {"steps": [change(step) for step in agent["steps"]]}
    return changed


def _sizes_1(line: LineArrays, settings: Content, lines: int) -> Content:
    """Return the sizes of a training run, as release 1 worked them out from its settings."""
    learner = settings["learner"]
    count = len(line.stations)
    slowdown = 50 if settings["engine"] == "simpy" else 1
    default_steps = learner["steps"] * min(1, 6 / count) ** 0.5 / slowdown
    growth = max(1, count / 10) ** 0.5 if learner["grow"] else 1
    life = min(20_000, life_in_cycles(line))
    return {
        "features": 1,
        "steps": -(-(settings["train"]["steps"] or round(default_steps)) // lines),
        "lines": lines,
        "batch_size": max(2, round(learner["batch_size"] / growth)),
        "lr": learner["lr"] / growth**0.5,
        "n_steps": round(learner["n_steps"] * growth),
        "discount_time": learner["horizon"] * max(1, life / 500) * cycle_time(line),
        "episode_time": max(1500, 3 * life) * cycle_time(line),
    }


def _agent_1(agent: Content) -> Content:
    """Return an agent of version 1 with names for what it stored by position."""
    named = agent | dict(zip(("updates", "stalled"), agent["counts"], strict=True))
    if "steps" in agent:
        return named | {"steps": [dict(zip(STEP_1, step, strict=True)) for step in agent["steps"]]}
    means = dict(zip(("target", "decay"), agent["means"], strict=True))
    return named | {
        "replay": dict(zip(STEP_1, agent["replay"], strict=True)),
        "means": means,
    }


def _state_1(line: LineArrays, arrays: dict[str, Array]) -> dict[str, Array]:
    """Return the state arrays of version 1 as the named fields of version 2."""
    old = named_fields({"": arrays.pop("stations")})
    state = named_fields(arrays)
    state["floor.crew_sent"] = state.pop("floor.job_started")
    for record, names in STATION_1.items():
        state |= {f"{record}.{name}": old[f".{name}"] for name in names.split()}

    activity = old[".activity"]
    run = old[".run"]
    count = len(line.stations)
    alarm = np.minimum(old[".step_at"], old[".shock_at"])
    calendar = line.components["calendar"]
    started = [old[f".ledger.{job}s"] for job in JOBS_1]
    streams = [old[f".{job}_stream.position"] for job in JOBS_1]
    job = 1 + (activity - WAITING_1 - 1) * count + np.arange(count)
    return state | {
        "buffers.parts": old[".queue"],
        "machines.idle_since": old[".since"],
        "machines.operating_clock": run,
        "machines.calendar_clock": run,
        "machines.operating_alarm": np.where(calendar, np.inf, alarm),
        "machines.calendar_alarm": np.where(calendar, alarm, np.inf),
        "machines.slowness": 0 * run,
        "machines.spoil_chance": 0 * run,
        "machines.job": np.where(activity > WAITING_1, job, 0),
        "components.step_from": np.where(activity >= WAITING_1, run, old[".step_from"]),
        "components.jobs": np.sum(started, axis=0),
        "jobs.ledger.started": np.pad(np.hstack(started), ((0, 0), (1, 0))),
        "jobs.time_stream.position": np.pad(np.hstack(streams), ((0, 0), (1, 0))),
    }


def record_before_writing(record: Content) -> Content:
    """Take a folder's record from version 1, which got its checksums only at the end, to 2.

    If the command was killed, nothing is known of its outputs but which were `foreign`, that is,
    the user's already. These get a checksum that no file has. Optuna's file was never on record.
    """
    foreign = dict.fromkeys(record.get("foreign", ()), "foreign")
    return {
        "command": record.get("command"),
        "written": record.get("written", {}) | foreign,
        "lent": ["*"] if record.get("writing") else ["optimization_results.yaml"],
    }


def review_interval_of(spec: Line, plans: Array, features: int) -> float | None:
    """Return the review interval that agents on these features need, or None for the line's own.

    Agents on version 1 of the features decided every four cycles, however long the lives.
    """
    if features != 1 or spec.review_interval:
        return None
    parameters = arrays_of(spec, plans).parameters
    return float(4 * parameters.cycle * parameters.quantum)


def say_what_other_codes_mean(answers: Content) -> Content:
    """State that any other code is a service, which `failure` alone used to imply."""
    if not answers.get("failure") or answers.get("preventive"):
        return answers
    codes = answers.get("codes") or []
    return answers | {"codes": ["any other:service", *(codes if type(codes) is list else [codes])]}
