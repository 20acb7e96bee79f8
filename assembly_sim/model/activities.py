"""What a machine can be doing, and the traits by which the dynamics tell activities apart."""

from typing import Any, NamedTuple


class Activity(NamedTuple):
    """An Activity is something that a machine can be doing, with its traits."""

    name: str
    idle: bool = False
    """The machine is up, and could start on a part."""
    down: bool = False
    """The machine starts nothing, and nothing on it wears."""
    failed: bool = False
    crewed: bool = False
    """A crew is at work on the machine. These activities are also the kinds of job."""


ACTIVITIES = (
    Activity("working"),
    Activity("starved", idle=True),
    Activity("blocked", idle=True),
    Activity("bypassed", idle=True),
    Activity("changeover"),
    Activity("waiting_for_crew", down=True, failed=True),
    Activity("service", down=True, crewed=True),
    Activity("repair", down=True, failed=True, crewed=True),
    Activity("overhaul", down=True, crewed=True),
    Activity("stopped"),
    Activity("closed"),
    Activity("paused", down=True),
    Activity("inspection", down=True, crewed=True),
    Activity("waiting_for_spare", down=True, failed=True),
    Activity("setup"),
    Activity("rework"),
)
"""Every activity. A new one goes at the end, since stored states hold these numbers. A planned job
that has lost its crew is paused; a repair that has lost it is waiting again."""
(
    WORKING,
    STARVED,
    BLOCKED,
    BYPASSED,
    CHANGEOVER,
    WAITING,
    SERVICE,
    REPAIR,
    OVERHAUL,
    STOPPED,
    CLOSED,
    PAUSED,
    INSPECTION,
    NO_SPARE,
    SETUP,
    REWORK,
) = range(len(ACTIVITIES))
ACTIVITY_NAMES = tuple(activity.name for activity in ACTIVITIES)


def _trait_mask(trait: str) -> int:
    """Return a mask with a bit set for each activity that has the trait."""
    return sum(getattr(activity, trait) << number for number, activity in enumerate(ACTIVITIES))


_IDLE, _DOWN, _FAILED, _CREWED = map(_trait_mask, ("idle", "down", "failed", "crewed"))


def is_idle(activity: Any) -> Any:
    """Return whether an activity, or each in an array, leaves the machine free for a part."""
    return _IDLE >> activity & 1 == 1


def is_down(activity: Any) -> Any:
    """Return whether an activity, or each in an array, halts the machine's work and wear."""
    return _DOWN >> activity & 1 == 1


def has_failed(activity: Any) -> Any:
    """Return whether an activity, or each in an array, is that of a failed machine."""
    return _FAILED >> activity & 1 == 1


def has_crew(activity: Any) -> Any:
    """Return whether an activity, or each in an array, has a crew at work on the machine."""
    return _CREWED >> activity & 1 == 1
