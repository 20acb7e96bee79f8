"""What each feature means, and its scale. docs/features.md is written from here.

`python -m assembly_sim.policies.features.meanings` prints that page.
"""

from collections.abc import Iterable

from assembly_sim.policies.features.versions import FLOW
from assembly_sim.sim.core.decisions import features_v1, features_v2, features_v4

FLAG, SHARE, SIGNED = "0 or 1", "0 to 1", "-1 to 1"
_FADING_NOTE = f"Each station further away counts {features_v1.FADING} times as much."

STATION = {
    "bypassed": ("The plan gives it no task.", FLAG),
    "changeover owed": ("The changeover that its first machine has yet to begin.", "cycles, to 3"),
    "covered": ("Its plan is `cover`.", FLAG),
    "quickly covered": ("Its plan is `quick cover`.", FLAG),
    "covered upstream": ("Its plan is `cover upstream`.", FLAG),
    "relieved": ("Its plan is `relieve`.", FLAG),
    "eased": ("Its plan is `ease`.", FLAG),
    "backlog before": (
        "The work that the parts before it lack against the home plan; negative if they are ahead.",
        "s(cycles / 4)",
    ),
    "backlog after": ("The same of the parts after it.", "s(cycles / 4)"),
    "load": ("The work on each machine, under the plan and the mix.", "cycles - 1, to 2"),
    "spread of the models' loads": ("The load's standard deviation over models.", "s(4 cycles)"),
    "pace": (
        "The load times the slowdown from wear. It counts as 2 cycles while the station is down.",
        "s(8 (cycles - 1))",
    ),
    "machines down": ("The share of its machines that are down.", SHARE),
    "machines failed": ("The share that have failed, those under repair included.", SHARE),
    "job left": ("The largest share of a job's mean time that has not yet passed.", SHARE),
    "job just begun": ("A job has begun there at this instant.", FLAG),
    "most worn": ("The largest worn share of a component that is not being mended.", "times 2"),
    "machines working": ("The share of its machines that are working.", SHARE),
    "machines blocked": ("The share that are blocked.", SHARE),
    "buffer before": ("How full the buffer before it is. The entrance is always full.", SIGNED),
    "buffer after": ("How full the buffer after it is. The exit is always empty.", SIGNED),
    "fill upstream": (
        f"The fill less a half, summed over the buffers upstream. {_FADING_NOTE}",
        "-5 to 5",
    ),
    "slowest upstream": (
        "The largest `pace` upstream, which fades towards -2 with distance.",
        "-2 to 2",
    ),
    "fill downstream": ("As `fill upstream`, on the other side.", "-5 to 5"),
    "slowest downstream": ("As `slowest upstream`, on the other side.", "-2 to 2"),
}
COMPONENT = {
    "worn share": ("x, as defined above.", "2 x"),
    "worn share squared": ("The same, squared.", "3 x²"),
    "past a quarter": ("Rises as x goes from 2/8 to 3/8.", SHARE),
    "past three eighths": ("Rises as x goes from 3/8 to 4/8.", SHARE),
    "past half": ("Rises as x goes from 4/8 to 5/8.", SHARE),
    "one level left": ("It is at the last level; of hidden wear, the chance of that.", "times 2"),
    "two levels left": ("The same for the level before.", SHARE),
    "Weibull distribution function": ("The chance that a new one fails by this age.", "times 3"),
    "services": ("Since it was last as new. It is 0 unless services age it.", "count / 4, to 3"),
    "failed": ("It has failed.", FLAG),
    "in a job": ("A job is mending it, or it has failed and its machine has a job.", FLAG),
    "machine down": ("Its machine is down.", FLAG),
    "crew at hand": ("A job has just ended on its machine, so another needs no access.", FLAG),
    "last machine": ("Exactly one of its station's several machines is up.", FLAG),
    "job in closed hours": ("The share of a planned job that would fit before reopening.", SHARE),
    "job in another stop": ("The share that would fit into a stop that is under way.", SHARE),
    "price of a job now": (
        "A planned job's rough price now, over its usual one.",
        "2 (ratio - 1)",
    ),
    "price of a failure": ("A repair's rough price, over that of a planned job.", "s(ln ratio)"),
    "risk before the next review": (
        "The chance of a failure within `review_interval`, times that ratio.",
        "s(10 risk)",
    ),
    "risk before the next window": ("The same until the next window, if any.", "s(risk)"),
    "doubt": ("The posterior standard deviation of a hidden level.", "6 deviation / levels"),
    "time since a reading": ("Of hidden wear, in mean stays at the last level.", "s(stays)"),
    "being inspected": ("It is being inspected.", FLAG),
    "spares free": ("Its spares on hand, less those that failures wait for.", "s(count)"),
    "no spare free": ("It needs a spare, and none is free.", FLAG),
    "next delivery": ("The age of the oldest open order for its spare.", "mean lead times, to 2"),
}
LINE = {
    "free crews": ("As a share of the most that are ever on duty.", SHARE),
    "no crew free": ("No crew is free.", FLAG),
    "best balance": ("The line runs on the best balance, and not on the home plan.", FLAG),
    "closed": ("The line is closed.", FLAG),
    "window": ("A window is under way.", FLAG),
    "window left": ("The time until it ends.", "s(reviews)"),
    "open time to the window": ("Until the next begins; 0 without any.", "3 calendar periods"),
    "nearness of the window": ("From the same time.", "2 exp(-reviews / 3)"),
    "nearness of closing": ("From the time until the line closes.", "exp(-2 reviews)"),
    "cost factor": ("What multiplies the cost of a planned job now.", "s(factor - 1)"),
    "orders waiting": ("0 without `release.every`.", "3 orders / (backlog + 1) - 1"),
    "hold left": ("The share of `reassignment.hold` that is left.", SHARE),
}
DETAILS = {
    "holding a part": ("The machine has a part in it.", FLAG),
    "operation done": ("The time for which it has worked on that part.", "cycles, to 2"),
    "in repair": ("A crew is repairing it.", FLAG),
}
MOVE = {
    "source": ("The station that gives the task.", "its number, from 0"),
    "target": ("The station that takes it.", "its number, from 0"),
    "gain on mean loads": ("How far the move evens out the stations' mean loads.", "s(30 gain)"),
    "gain on the model's loads": ("The same for the loads of the task's model.", "s(30 gain)"),
    "work moved": ("The task's time, times its model's share.", "10 cycles"),
    "work added": ("What the move adds to that time.", "30 cycles"),
    "model's load at the source": ("On each machine, before the move.", "cycles - 1, to 2"),
    "model's load at the target": ("On each machine, after the move.", "cycles - 1, to 2"),
}

_PAGE = """# Features

What the [environments](python.md#gymnasium) and `Batched` show of a line. The built-in
[agents](agents.md) read the same numbers. This page is written by
`python -m assembly_sim.policies.features.meanings`, so edit that module.

| Role | A row holds, in this order |
|---|---|
| maintenance | For each component, its station's features and then its own; then the line's. |
| reassignment | For each station, its features; then the line's. |

`environment.unwrapped.feature_names` names each number of a row. The environments clip them to ±10.

| In a scale | Means |
|---|---|
| s(v) | 2 v / (1 + abs(v)), which lies between -2 and 2 |
| cycles | The time, counted in cycles of the best balance; `4 cycles` is four times that count |
| reviews | The time, counted in `review_interval`s |

## A station

{station}

On a [coarse line](plant.md#long-lives) the agents see these as 0: {flow}.

## A component

The worn share x is level / levels, with the expected level where wear is hidden. For Weibull wear
it is 0.8 effective age / mean life, up to 1.5. A component that has failed or is being mended shows
the x that its job will leave. A rough price is a job's cost, plus what its machine would earn in
the job's open time. It is simpler than [the priced rule's](evaluate.md#the-priced-rule).

[Other ways to fail](model.md#other-ways-to-fail) show in the same features. A job's rough price
includes the failure that it may plant. The risks include failures that ignore age, and a fault that
the last job may have planted. Unless repairs surely renew, the effective age is at least the time
run since the last service.

{component}

## The line

{line}

Each model's share of the current mix follows.

## The rule's advice

With `advice=True` a row ends with these blocks. Each has one number for every action. The built-in
agents see them unless `learner.advice=false`.

| Block | Meaning | Scale |
|---|---|---|
| `advised` | The action that the best tuned rule would take | 0 or 1 |
| `worth less price` | What the prices expect a job to gain | services, from -3 to 1 |
| `price` | Its price now | services, up to 3 |

One service is the line's mean cost of a service, with the output of its time. Only maintenance
has the two blocks of money. They are 0 for waiting, for a repair, for a job that cannot begin, and
under a rule that has no prices.

With the advice, each component's block also ends with these numbers about its machine. A station's
block ends with their means over its machines.

{details}

## A single move

With `actions=moves` the built-in agent also sees these for each move on its shortlist.

{move}
"""


def page() -> str:
    """Return the text of docs/features.md. Raise KeyError for a feature with no meaning here."""
    station = features_v2.STATION_FEATURES
    return _PAGE.format(
        station=_table(station, STATION),
        flow=", ".join(f"`{name}`" for name in FLOW),
        details=_table(features_v4.DETAILS, DETAILS),
        component=_table(features_v2.COMPONENT_FEATURES[len(station) :], COMPONENT),
        line=_table(features_v2.LINE_FEATURES, LINE),
        move=_table(features_v1.MOVE_FEATURES, MOVE),
    )


def _table(names: Iterable[str], meanings: dict[str, tuple[str, str]]) -> str:
    """Return a Markdown table of the named features, with the meaning and the scale of each."""
    rows = (f"| `{name}` | {' | '.join(meanings[name])} |" for name in names)
    return "\n".join(["| Feature | Meaning | Scale |", "|---|---|---|", *rows])


if __name__ == "__main__":
    print(page(), end="")
