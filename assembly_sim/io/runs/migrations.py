"""Each function takes content of one version to the next. `formats.py` chains them.

A migration spells out the names and figures of its time, and is never edited once released. To add
a setting or a field of the state, append one that fills in the old behaviour.
"""

import io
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
"""Version 1 had one record for a station. These fields went to another under the same name."""
JOBS_1, WAITING_1 = ("service", "repair", "overhaul"), 5
"""The activities from WAITING_1 on were down, and the three after it these jobs."""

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
"""A field of the same record and type, the value, and the fields that version 3 added."""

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
GONE_4 = ("plant_share", "stretch", "stretch_share", "grow", "imitation_softness")
SIZES_5 = ("features", "steps", "lines", "discount_time", "episode_time", "any_date")


def add_start(settings: Content) -> Content:
    """Settings 1 to 2."""
    return settings | {"eval": settings["eval"] | {"start": None}}


def add_head_starts(settings: Content) -> Content:
    """Settings 2 to 3. Only those of training have a learner."""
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
    """Settings 3 to 4: the agents took none, and the parts of the recipe that are gone go."""
    if "learner" not in settings:
        return settings
    learner = {key: value for key, value in settings["learner"].items() if key not in GONE_4}
    learner |= {"advice": False, "margin": {"start": 0, "share": 1}, "margins": [0]}
    learner["centre"] = bool(learner["centre"])
    return settings | {"learner": learner, "train": settings["train"] | {"stop_early": False}}


def split_by_length_of_life(settings: Content) -> Content:
    """Settings 4 to 5: a network read any advice, and centring was slow. No margin is trained."""
    if "learner" not in settings:
        return settings
    learner = {key: value for key, value in settings["learner"].items() if key != "margin"}
    network = learner["network"] | {"reads_advice": learner["advice"]}
    return settings | {"learner": learner | {"network": network, "centre_slowly": True}}


def add_margins(policy: Content) -> Content:
    """Policy 2 to 3."""
    return policy | {"margins": {}}


def name_plans_and_features(policy: Content) -> Content:
    """Policy 1 to 2."""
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
    """Resume 1 to 2."""
    import torch  # loaded already, with the file

    run, old = resume["run"], resume["trainer"]
    line = arrays_of(parse_line(run["line"]), run["plans"].numpy())
    arrays = dict(np.load(io.BytesIO(old["lines"].numpy().tobytes())))
    ends, (step, episodes) = arrays.pop("ends"), old["counts"]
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
    """Resume 2 to 3: a line that is always open and has orders, and has no stops or spares."""
    import torch

    state = dict(resume["trainer"]["lines"])
    started = state.pop("machines.job_started")
    state |= {"machines.job_number": started - 2**53, "machines.job_resumed": started}
    for like, value, names in ADDED_3:
        record = like.partition(".")[0]
        state |= {f"{record}.{name}": torch.full_like(state[like], value) for name in names.split()}
    zero = torch.zeros_like(state["floor.mix"])[:, None]
    state |= dict.fromkeys(UNUSED_3.split(), zero) | {"deliveries.due": zero + np.inf}
    state |= {"beliefs": zero[:, None], "components.shown": state["components.level"]}
    state["jobs.ledger.surcharge"] = torch.zeros_like(state["jobs.ledger.started"]).double()
    state["machines.ledger.time_in"] = torch.nn.functional.pad(
        state["machines.ledger.time_in"], (0, 5)
    )
    return resume | {"trainer": resume["trainer"] | {"lines": state}}


def add_advice(resume: Content) -> Content:
    """Resume 3 to 4: no step came with any."""

    def unadvised(step: Content) -> Content:
        return step | {"advised": 0 * step["actions"] - 1}

    agents = {
        role: agent | {"replay": unadvised(agent["replay"])}
        if "replay" in agent
        else agent | {"steps": list(map(unadvised, agent["steps"]))}
        for role, agent in resume["trainer"]["agents"].items()
    }
    return resume | {"trainer": resume["trainer"] | {"agents": agents}}


def drop_the_teacher(resume: Content) -> Content:
    """Resume 4 to 5. A run that had not left its stretch of the line goes on from those weights."""

    def unadvised(step: Content) -> Content:
        return {name: values for name, values in step.items() if name != "advised"}

    old, agents = resume["trainer"], {}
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
    """Resume 5 to 6: a line with no feeders, rework, batches or set-ups."""
    import torch

    state = dict(resume["trainer"]["lines"])
    for like, value, names in ADDED_6:
        record = like.partition(".")[0]
        state |= {f"{record}.{name}": torch.full_like(state[like], value) for name in names.split()}
    return resume | {"trainer": resume["trainer"] | {"lines": state}}


def add_failure_patterns(resume: Content) -> Content:
    """Resume 6 to 7: every job renewed, nothing failed at random, and no job planted a fault."""
    import torch

    state = dict(resume["trainer"]["lines"])
    for like, value, names in ADDED_7:
        state |= {
            f"components.{name}": torch.full_like(state[like], value) for name in names.split()
        }
    state["components.service_from"] = state["components.age_from"]
    return resume | {"trainer": resume["trainer"] | {"lines": state}}


def train_in_one_round(resume: Content) -> Content:
    """Resume 7 to 8. The average of each agent's weights starts from where they are."""
    old = resume["trainer"]
    sizes = dict(old["sizes"])
    sizes["trial_steps"] = sizes.pop("first_round", 0)
    averages = {role: agent["network"] for role, agent in old["agents"].items()}
    return resume | {"trainer": old | {"sizes": sizes, "averages": averages}}


def rename_state_fields(resume: Content) -> Content:
    """Resume 8 to 9. Some fields of the state and of the agents' experience have new names."""

    def renamed(fields: Content) -> Content:
        return {RENAMED_9.get(name, name): values for name, values in fields.items()}

    trainer = resume["trainer"]
    agents = {}
    for role, agent in trainer["agents"].items():
        if "replay" in agent:
            agents[role] = agent | {"replay": renamed(agent["replay"])}
        else:
            agents[role] = agent | {"steps": [renamed(step) for step in agent["steps"]]}
    return resume | {"trainer": trainer | {"lines": renamed(trainer["lines"]), "agents": agents}}


def _sizes_1(line: LineArrays, settings: Content, lines: int) -> Content:
    """As release 1 worked them out."""
    learner, count = settings["learner"], len(line.stations)
    usual = (
        learner["steps"] * min(1, 6 / count) ** 0.5 / (50 if settings["engine"] == "simpy" else 1)
    )
    growth = max(1, count / 10) ** 0.5 if learner["grow"] else 1
    life = min(20_000, life_in_cycles(line))
    return {
        "features": 1,
        "steps": -(-(settings["train"]["steps"] or round(usual)) // lines),
        "lines": lines,
        "batch_size": max(2, round(learner["batch_size"] / growth)),
        "lr": learner["lr"] / growth**0.5,
        "n_steps": round(learner["n_steps"] * growth),
        "discount_time": learner["horizon"] * max(1, life / 500) * cycle_time(line),
        "episode_time": max(1500, 3 * life) * cycle_time(line),
    }


def _agent_1(agent: Content) -> Content:
    named = agent | dict(zip(("updates", "stalled"), agent["counts"], strict=True))
    if "steps" in agent:
        return named | {"steps": [dict(zip(STEP_1, step, strict=True)) for step in agent["steps"]]}
    means = dict(zip(("target", "decay"), agent["means"], strict=True))
    return named | {"replay": dict(zip(STEP_1, agent["replay"], strict=True)), "means": means}


def _state_1(line: LineArrays, arrays: dict[str, Array]) -> dict[str, Array]:
    old = named_fields({"": arrays.pop("stations")})
    state = named_fields(arrays)
    state["floor.crew_sent"] = state.pop("floor.job_started")
    for record, names in STATION_1.items():
        state |= {f"{record}.{name}": old[f".{name}"] for name in names.split()}

    activity, run, count = old[".activity"], old[".run"], len(line.stations)
    alarm, calendar = np.minimum(old[".step_at"], old[".shock_at"]), line.components["calendar"]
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
    """Version 1 of a folder's record got its checksums only as the command ended.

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
    """Agents on version 1 of the features decided every four cycles, however long the lives."""
    if features != 1 or spec.review_interval:
        return None
    parameters = arrays_of(spec, plans).parameters
    return float(4 * parameters.cycle * parameters.quantum)
