"""Copies of a batch of states. A snapshot holds the drawn future too."""

from collections.abc import Mapping

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array, Batch, named_fields
from assembly_sim.sim.core.dynamics.state import blank_states


def without_unused_parts(batch: Batch) -> Batch:
    """Return a view of a batch without the rows for parts that no replication has needed."""
    used = batch.floor["parts_used"].max(initial=1)
    return batch._replace(parts=batch.parts[:, :used], done=batch.done[:, :used])


def copy_states(source: Batch, target: Batch) -> None:
    """Copy a batch, which may lack its unused parts, into a whole one."""
    for saved, array in zip(source, target, strict=True):
        _copy_into(array, saved)


def by_name(batch: Batch) -> dict[str, Array]:
    """Return a view of each field of a batch, under a name such as `machines.ledger.time_in`."""
    return named_fields(batch._asdict())


def from_names(line: LineArrays, fields: Mapping[str, Array]) -> Batch:
    """Build a batch from the fields that `by_name` gives.

    Raise KeyError unless `fields` has just the state's names.
    """
    batch = blank_states(line, len(fields["floor.now"]))
    targets = by_name(batch)
    if strays := fields.keys() ^ targets.keys():
        raise KeyError(sorted(strays))
    for name, array in targets.items():
        _copy_into(array, fields[name])
    return batch


def _copy_into(array: Array, saved: Array) -> None:
    """Copy `saved` into the leading corner of `array`, which may be larger."""
    array[tuple(map(slice, saved.shape))] = saved
