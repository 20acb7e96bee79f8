"""Records `1/`, on commit 80a1fb4 only: PYTHONPATH=tests python tests/released/record.py DIR"""

import json
import os
import shutil
import signal
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import release_1 as r
from runs import command
from simulation import keys

import assembly_sim
from assembly_sim.advice.describing import describe
from assembly_sim.baselines.rule import Rule
from assembly_sim.baselines.tuning import Yardstick
from assembly_sim.engines import make_engine
from assembly_sim.formats.schema import schema_text
from assembly_sim.training.loop import Trainer
from assembly_sim.training.trained import Trained

WORK = Path(sys.argv[1])
ROOT = Path(__file__).resolve().parents[2]
TEST = ["tuning.effort=0.02", "eval.replications=3", "eval.warmup=200", "eval.horizon=1500"]
SMALL = [*TEST, "train.evaluations=2", "learner.network.hidden=[12,12]"]
RUNS = {
    "gearmotor": ["line=gearmotor"],
    "gearmotor_moves": ["line=gearmotor", "agent.actions=moves"],
    "pumps": ["line=pumps"],
    "pumps_moves": ["line=pumps", "agent.actions=moves"],
    "pumps_classic": ["line=pumps", "learner=classic"],
    "pumps_reassignment": ["line=pumps", "agent=reassignment"],
}
STOPPED = {
    "stopped": ["train.steps=400", "learner.batch_size=16"],
    "stopped_reinforce": ["train.steps=400", "learner=reinforce", "learner.episode_decisions=16"],
}
rng = np.random.default_rng(0)


def at_random(mask, idleness=0.5):
    return 0 if mask[0] and rng.random() < idleness else int(rng.choice(np.flatnonzero(mask)))


def write(name, content):
    (r.RELEASE / name).write_text(json.dumps(content, separators=(",", ":")) + "\n")


def run(name, folder, *arguments, status=0):
    assert command(name, *arguments, f"hydra.run.dir={WORK / folder}") == status


def stopped_runs():
    take_step, after = Trainer.take_step, {}

    def signalling(trainer):
        take_step(trainer)
        if trainer.step == 40:
            os.kill(os.getpid(), signal.SIGTERM)

    def watched(trainer):
        take_step(trainer)
        if trainer.step == 41:
            for name, values in trainer.totals._asdict().items():
                after[f"{folder}.{name}"] = values
            after[f"{folder}.rows"] = trainer.views["maintenance"].look(trainer.engine).rows
            for role, agent in trainer.agents.items():
                after[f"{folder}.{role}"] = np.concatenate(
                    [p.data.ravel() for p in agent.parameters]
                )

    for folder, arguments in STOPPED.items():
        Trainer.take_step = signalling
        run("train", folder, "line=pumps", *SMALL, *arguments, status=130)
        Trainer.take_step = watched
        copy = shutil.copytree(WORK / folder, WORK / f"{folder}_finished")
        assert command("train", f"resume={copy}") == 0
    Trainer.take_step = take_step
    np.savez_compressed(r.RELEASE / "resumed.npz", **after)


def partners():
    trained, covers = Trained.load(WORK / "pumps_reassignment"), ("cover",) * 4
    rules = {
        "threshold": Rule(levels=(2, 2, 1, 1), overhaul_after=(2,) * 4, cover_repairs=covers),
        "age": Rule(ages=(290.0, 270.0, 310.0, 260.0), priority="worn"),
        "interval": Rule(intervals=(290.0, 270.0, 310.0, 260.0)),
    }
    for name, rule in rules.items():
        replace(trained, yardstick=Yardstick({rule.name: rule}, rule)).save(WORK / f"pumps_{name}")
    return [f"pumps_{name}" for name in rules]


def advice(name):
    trained = Trained.load(WORK / name)
    line = trained.arrays()
    policy, engine = trained.policy(line), make_engine("fast", line, 1)
    engine.reset(keys(1, seed=5))
    cases, quiet = [], 0
    while len(cases) < 6:
        jobs, quiet = policy.jobs(engine), quiet + 1
        down = (engine.snapshot().stations["activity"] > 4).any()
        if quiet > 20 and (jobs[0] if len(cases) % 2 else down or len(cases) == 0):
            state = describe(trained, line, engine.snapshot(), 0, digits=5)
            if len(cases) > 3 and "moved" not in state:
                needed = ("status", "level", "age", "buffer", "plan", "run_time", "since_job")
                state["stations"] = {
                    station: {key: given[key] for key in needed if key in given}
                    for station, given in state["stations"].items()
                }
            cases.append({"state": state, "advice": r.advice(WORK / name, state)})
            quiet = 0
        engine.maintain(jobs)
        engine.advance(policy.plans(engine))
    return cases


def interface():
    groups = {
        "train": "agent learner line",
        "evaluate": "policy line",
        "gradcheck": "agent learner",
    }
    commands = {name: r.command_keys(name) for name in r.COMMANDS}
    for name, chosen in groups.items():
        for group in chosen.split():
            for file in sorted((ROOT / "conf" / group).glob("*.yaml")):
                found = r.command_keys(name, f"{group}={file.stem}")
                commands[f"{name} {group}={file.stem}"] = sorted({*found} - {*commands[name]})
    for option in ("study=seeds", "study=search", "study=what_if", "hydra/launcher=slurm"):
        commands[f"train {option}"] = []
    names = [f"assembly_sim:{name}" for name in assembly_sim.__all__ if name != "InputError"]
    names += [f"assembly_sim:TrainedPolicy.{name}" for name in ("recommend", "evaluate")]
    names += ["assembly_sim.envs.both:BothRolesEnv", "assembly_sim.envs.sb3:SB3VecEnv"]
    names += ["assembly_sim.envs.single:RoleEnv", "assembly_sim.envs.vector:RoleVectorEnv"]
    names += [f"advice:{name}" for name in ("Recommendation", "Decision", "Choice", "Move")]
    outlines = {name: r.outline(r.public(name)) for name in names}
    outlines["assembly_sim:TrainedPolicy"]["parameters"] = []  # only load_policy makes one
    for one in outlines["assembly_sim:Line"]["parameters"]:
        one[2] = one[2] if one[2] is None or "(" not in one[2] else "..."
    schema = json.loads(schema_text())
    parts = {"line": schema, **schema["$defs"]}
    line_keys = {
        n: list(p.get("properties") or p["anyOf"][1]["properties"]) for n, p in parts.items()
    }
    actions = {line: assembly_sim.envs.both.BothRolesEnv(line).action_names for line in r.LINES}
    return {"commands": commands, "names": outlines, "line_keys": line_keys, "actions": actions}


for folder, arguments in RUNS.items():
    run("train", folder, *SMALL, *arguments, "train.steps=20000")
run("evaluate", "evaluated", "line=pumps", *TEST, "policy=threshold", "policy.levels=3")
run("solve", "solved", "line.station_defaults.buffer=0", "line.station_defaults.wear.levels=2")
run("balance", "balanced", f"tasks={ROOT}/examples/tasks.csv", "stations=3")
run("fit", "fitted", f"log={ROOT}/examples/log.csv")
run("gradcheck", "checked", "line=markov3", "entries=1")
run("recommend", "recommended", f"run={WORK}/pumps", f"state={WORK}/pumps/example_state.yaml")
run("report", "reported", f"run={WORK}/evaluated")
stopped_runs()
ruled = partners()

episodes = {
    f"{line}.{environment}.{field}": values
    for line in r.LINES
    for environment in r.ENVIRONMENTS
    for field, values in r.episode(environment, line, lambda _, m: at_random(m, 0.8), 200).items()
}
np.savez_compressed(r.RELEASE / "episodes.npz", **episodes)
values = {
    f"{name}.{field}": array
    for name in r.POLICIES
    for field, array in r.q_values(WORK / name, lambda _, __, m: at_random(m, 0.7), 80).items()
}
np.savez_compressed(r.RELEASE / "q_values.npz", **values)
write("advice.json", {name: advice(name) for name in (*r.POLICIES, *ruled)})
write("interface.json", interface())

whole = ["pumps", "evaluated", "solved", "balanced", "fitted", "checked", "recommended", "reported"]
files = {WORK / name / "policy.pt" for name in (*r.POLICIES, *ruled)}
files |= {file for name in (*whole, *STOPPED) for file in (WORK / name).iterdir()}
with zipfile.ZipFile(r.RELEASE / "runs.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=9) as runs:
    for file in sorted(files):
        if file.is_file() and file.suffix != ".html":
            runs.write(file, file.relative_to(WORK))
