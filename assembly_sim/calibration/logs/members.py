"""Which of a line's components each row of a log is about."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from assembly_sim.calibration.logs.events import Event
from assembly_sim.calibration.logs.job_times import WHOLE_MACHINE
from assembly_sim.calibration.logs.row import Row, by_owner
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.io.tables.titles import words
from assembly_sim.model.members import Member, members_of
from assembly_sim.model.spec import Line
from assembly_sim.support.errors import suggestion
from assembly_sim.support.settings import MOST_SHOWN, refusal

Claim = tuple[list[int], list[Row]]
"""Components, as `members_of` numbers them, and rows that are about all of them."""


class Names:
    """All that the machines and components of a line answer to."""

    def __init__(self, line: Line) -> None:
        self.line, self.members = line, members_of(line)
        self.exact, self.loose = (defaultdict[str, list[int]](list) for _ in range(2))
        for c, one in enumerate(self.members):
            names = {*one.answers_to, one.asset, one.machine_asset, ""}
            for name in names:
                self.exact[name].append(c)
            for name in set(map(words, names)):
                self.loose[name].append(c)

    def claims(self, rows: Sequence[Row], any_machine: bool = False) -> list[Claim]:
        """Raises InputError for rows that fit nothing, or do not say which component.

        With `any_machine`, a row that names a station of several machines goes to its first. A
        short stop is about its whole machine.
        """
        found, problems = [], list[str]()
        unlisted = self.unlisted(rows)
        for own in by_owner(_stops_apart(rows)).values():
            try:
                found.append((self._meant(own[0], any_machine, unlisted), own))
            except ValueError as error:
                problems.append(f"{own[0].place}: {error}")
                if len(problems) > MOST_SHOWN:
                    break
        if problems:
            raise refusal(problems)
        return found

    def unlisted(self, rows: Iterable[Row]) -> dict[int, list[str]]:
        """By station, the components that the log tells apart where the line lists none."""
        parts = defaultdict[int, dict[str, None]](dict)
        for station, part in by_owner(_stops_apart(rows)):
            stations = {self.members[c].station for c in self.called(station)}
            if len(stations) == 1 and part and part.casefold() not in WHOLE_MACHINE:
                parts[stations.pop()][part] = None
        several = (s for s in parts if len(parts[s]) > 1)
        return {s: list(parts[s]) for s in several if not self.line.stations[s].components}

    def called(self, name: str) -> list[int]:
        return self.exact.get(name) or self.loose.get(words(name), [])

    def _meant(self, row: Row, any_machine: bool, unlisted: dict[int, list[str]]) -> list[int]:
        """Raises ValueError unless that is clear."""
        members, own = self.members, self.called(row.station)
        if not own:
            remedy = suggestion(row.station, dict.fromkeys(one.machine_name for one in members))
            raise ValueError(
                f"unknown machine {row.station[:60]!r}. Give it as an `asset` in the line file, "
                f'pick this line\'s rows with "assets=[A,B]", or correct it. {remedy}'
            )
        named = [c for c in own if _is_called(members[c], row.component)]
        own, first = named or own, members[(named or own)[0]]
        if any_machine:
            own = [c for c in own if members[c].station != first.station] + [
                c for c in own if members[c].machine == first.machine
            ]
        if len(machines := list(dict.fromkeys(members[c].machine_name for c in own))) > 1:
            raise ValueError(f"does not say which machine. Write one of: {abridged_list(machines)}")
        wearing = [c for c in own if members[c].spec.wear]
        is_its_own = not (self.line.stations[first.station].components or first.station in unlisted)
        if named or is_its_own or (len(own) == 1 and not row.component):
            return own
        if row.component.casefold() in WHOLE_MACHINE or (len(wearing) == 1 and not row.component):
            return wearing or own
        if not wearing:
            return []
        wrong = (
            f"unknown component {row.component[:60]!r}" if row.component else "names no component"
        )
        raise ValueError(
            f"{wrong} of {machines[0]!r}. Add it to the line file or, in a column `component`, "
            f"write all or one of: {abridged_list([members[c].spec.name for c in wearing])}"
        )


def _is_called(member: Member, part: str) -> bool:
    names = member.spec.name, member.name, member.asset
    return bool(words(part)) and words(part) in map(words, names)


def _stops_apart(rows: Iterable[Row]) -> Iterable[Row]:
    whole = WHOLE_MACHINE[0]
    return (row._replace(component=whole) if row.event is Event.STOP else row for row in rows)
