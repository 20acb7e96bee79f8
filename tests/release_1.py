"""The probes whose readings on release 1 are stored in `released/1`."""

import dataclasses
import inspect
import json
import zipfile
from functools import cache
from importlib import import_module
from pathlib import Path
from unittest import mock

import gymnasium
import numpy as np
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf
from simulation import keys

import assembly_sim
from assembly_sim.agents.agent import score
from assembly_sim.envs.both import BothRolesEnv
from assembly_sim.policies.features.views import JobView, PlanView
from assembly_sim.sim.engines import make_engine
from assembly_sim.training.devices import torch_threads
from assembly_sim.training.trained import Trained

RELEASE = Path(__file__).parent / "released" / "1"
LINES = ("gearmotor", "pumps")
ENVIRONMENTS = ("Maintenance-v0", "Reassignment-v0", "both")
SHORT_LIVES = {"life_factor": 0.1}
"""So that a short episode has every kind of job."""
POLICIES = ("gearmotor", "gearmotor_moves", "pumps", "pumps_moves", "pumps_classic")
COMMANDS = ("train", "evaluate", "solve", "balance", "fit", "gradcheck", "report", "recommend")


@cache
def recorded(name):
    if name.endswith(".npz"):
        return dict(np.load(RELEASE / name))
    return json.loads((RELEASE / name).read_bytes())


def unpacked(run, folder):
    """A copy of one of the stored run folders."""
    with zipfile.ZipFile(RELEASE / "runs.zip") as runs:
        runs.extractall(folder, [name for name in runs.namelist() if name.startswith(f"{run}/")])
    return folder / run


def episode(environment, line, choose, steps, engine="fast"):
    """What an environment shows at each step, through the features of release 1's agents.

    `choose(step, mask)` gives the action.
    """
    play = _play_both if environment == "both" else _play_one
    with mock.patch("assembly_sim.envs.episodes.view_of", _view_1):
        rows = list(play(environment.replace("v0", "v1"), line, choose, steps, engine))
    fields = ("actions", "observations", "masks", "rewards", "times")
    return dict(zip(fields, map(np.array, zip(*rows, strict=True)), strict=True))


def _view_1(role, line):
    return (JobView if role == "maintenance" else PlanView)(line, 1)


def _play_one(name, line, choose, steps, engine):
    environment = gymnasium.make(f"AssemblySim/{name}", line=line, partner="simple", engine=engine)
    _, info = environment.reset(seed=1, options=SHORT_LIVES)
    for step in range(steps):
        action = choose(step, info["action_mask"])
        observation, reward, _, _, info = environment.step(action)
        yield action, observation, info["action_mask"], reward, info["time"]


def _play_both(_, line, choose, steps, engine):
    environment = BothRolesEnv(line, engine=engine)
    environment.reset(seed=2, options=SHORT_LIVES)
    widest = environment.action_space("reassignment").n
    for step in range(steps):
        seen, reward, _, _, info = environment.last()
        action, mask = choose(step, seen["action_mask"]), seen["action_mask"]
        environment.step(action)
        padded = np.pad(mask, (0, widest - len(mask)))
        yield action, seen["observation"], padded, reward, info["time"]


@torch_threads(1)
def q_values(run, choose, steps, engine="fast"):
    """Each role's choices, and its Q-values before each, on one replication of the run's line."""
    trained = Trained.load(run)
    line = trained.arrays()
    role_networks, engine = trained.policy(line).role_networks, make_engine(engine, line, 1)
    engine.reset(keys(1))
    found = {f"{role}.{kind}": [] for role in role_networks for kind in ("choices", "values")}
    for step in range(steps):
        for role, act in zip(role_networks, (engine.maintain, engine.advance), strict=True):
            sight = role_networks[role].view.look(engine)
            choice = choose(role, step, sight.legal[0])
            found[f"{role}.values"].append(
                score(role_networks[role].network, sight.rows, sight.legal)[0]
            )
            found[f"{role}.choices"].append(choice)
            act(sight.actions(np.array([choice])))
    return {name: np.array(values) for name, values in found.items()}


def command_keys(command, *options):
    """Every dotted key of a command with these groups chosen. A line's own keys are left out."""
    with initialize_config_module("assembly_sim.conf", version_base="1.3"):
        config = OmegaConf.to_container(compose(command, list(options)))
    return dotted_keys(config | ({"line": None} if "line" in config else {}))


def dotted_keys(tree, prefix=""):
    if not isinstance(tree, dict):
        return [prefix[:-1]]
    return [key for name, node in tree.items() for key in dotted_keys(node, f"{prefix}{name}.")]


def public(path):
    """The object at `module:dotted.name`. `advice` stands for what `recommend` returns."""
    module, _, name = path.partition(":")
    found = import_module(module) if module != "advice" else _advice_module()
    for part in name.split("."):
        found = getattr(found, part)
    return found


def _advice_module():
    """Users reach these classes only through `recommend`, so their module may move."""
    from assembly_sim.operations.advice import choices, recommendation

    return type("Advice", (), vars(choices) | vars(recommendation))


def outline(thing):
    """A function's parameters; or a class's, and its public attributes."""
    found = {"parameters": [], "attributes": []}
    for one in inspect.signature(thing).parameters.values():
        default = None if one.default is one.empty else repr(one.default)
        found["parameters"].append([one.name, one.kind.name, default])
    if inspect.isclass(thing):
        fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
        names = {*dir(thing), *(field.name for field in fields)}
        found["attributes"] = sorted(name for name in names if not name.startswith("_"))
    return found


def advice(run, state):
    given = assembly_sim.load_policy(run).recommend(state, "learned")
    return json.loads(json.dumps(given.to_dict()))
