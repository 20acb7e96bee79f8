"""A line's machines and components, numbered right through, and their names.

`weld 2` is a machine, `weld 2/tips` a component, and `weld/tips` a type of component: the same one
on every machine of a station. A lone machine, or an unlisted component, has its owner's name.
"""

from itertools import groupby
from typing import NamedTuple

from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Component


class Member(NamedTuple):
    """A Member is a component, with the numbers and names of all that it belongs to."""

    spec: Component
    name: str
    type: int
    type_name: str
    machine: int
    machine_name: str
    station: int
    station_name: str
    asset: str
    """The component's asset id, or else its machine's. It is empty if the line file has neither."""
    machine_asset: str

    @property
    def answers_to(self) -> set[str]:
        """The names that refer to this component: its own, its type's, machine's and station's."""
        return {self.name, self.type_name, self.machine_name, self.station_name}


def members_of(line: Line) -> list[Member]:
    """Return every component of the line, in the order in which the arrays number them."""
    members = []
    m = 0
    first_type = 0
    for s, station in enumerate(line.stations):
        specs = station.fitted
        for position in range(station.machines):
            machine_name = station.name
            if station.machines > 1:
                machine_name += f" {position + 1}"
            for k, spec in enumerate(specs, first_type):
                suffix = f"/{spec.name}" if station.components else ""
                member = Member(
                    spec=spec,
                    name=machine_name + suffix,
                    type=k,
                    type_name=station.name + suffix,
                    machine=m,
                    machine_name=machine_name,
                    station=s,
                    station_name=station.name,
                    asset=_asset_id(spec.asset or station.asset, position),
                    machine_asset=_asset_id(station.asset, position),
                )
                members.append(member)
            m += 1
        first_type += len(specs)
    return members


def _asset_id(ids: tuple[str, ...] | None, position: int) -> str:
    """Return the id for the machine at this position in its station. A lone id serves them all."""
    return ids[position % len(ids)] if ids else ""


def types_of(line: Line) -> list[Member]:
    """Return one member for each type of component: that on its station's last machine.

    A type is the same component on every machine of a station.
    """
    return list({member.type: member for member in members_of(line)}.values())


def machine_names(line: Line) -> list[str]:
    return list({member.machine: member.machine_name for member in members_of(line)}.values())


def members_by_machine(line: Line) -> list[list[Member]]:
    """Return a list of its components for each machine of the line."""
    return [
        list(members) for _, members in groupby(members_of(line), lambda member: member.machine)
    ]
