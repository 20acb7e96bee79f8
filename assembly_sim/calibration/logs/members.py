"""Find which of a line's components each row of a history is about."""

import re
from collections import defaultdict
from collections.abc import Iterable

from assembly_sim.calibration.logs.history import WHOLE_MACHINE, Meaning, Row
from assembly_sim.io.tables.questions import Answer, Question, Unanswered
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.io.tables.titles import words
from assembly_sim.model.members import Member, members_of
from assembly_sim.model.spec import Line
from assembly_sim.support.errors import suggestion

Claim = tuple[list[int], list[Row]]
"""A Claim pairs components, as `members_of` numbers them, with rows that are about all of them."""


class Names:
    """Names holds all that the machines and components of a line answer to."""

    def __init__(self, line: Line) -> None:
        self.line, self.members = line, members_of(line)
        self.exact = defaultdict[str, list[int]](list)
        self.loose = defaultdict[str, list[int]](list)
        for c, member in enumerate(self.members):
            names = {*member.answers_to, member.asset, member.machine_asset, ""}
            for name in names:
                self.exact[name].append(c)
            for name in set(map(_loosely, names)):
                self.loose[name].append(c)

    def called(self, name: str) -> list[int]:
        """Return the components of the station, machine or component of this name or asset id."""
        return self.exact.get(name) or self.loose.get(_loosely(name), [])

    def claims(
        self, rows: Iterable[Row], any_machine: bool = False, divides: bool = False
    ) -> list[Claim]:
        """Give the rows to components. Raise `Unanswered` for those that fit none, or several.

        With `any_machine`, a row that names a station goes to its first machine. With `divides`, a
        station that lists no components will be given those of the log.
        """
        owners = defaultdict(list)
        for row in rows:  # a short stop is about its whole machine
            owners[row.machine, "all" if row.meaning is Meaning.STOP else row.component].append(row)
        unlisted = {} if divides else self.unlisted(jobs[0] for jobs in owners.values())
        claims, questions = [], []
        for (_, component), jobs in owners.items():
            try:
                claims.append((self._meant(jobs[0], component, any_machine, unlisted), jobs))
            except Unanswered as error:
                questions += error.questions
        if questions:
            raise Unanswered(questions)
        return claims

    def unlisted(self, rows: Iterable[Row]) -> dict[int, list[str]]:
        """Return by station the components that the log tells apart where the line lists none."""
        components = defaultdict[int, set[str]](set)
        for machine, name in {
            (r.machine, r.component) for r in rows if r.meaning is not Meaning.STOP
        }:
            stations = {self.members[c].station for c in self.called(machine)}
            if len(stations) == 1 and name.casefold() not in ("", *WHOLE_MACHINE):
                components[stations.pop()].add(name)
        bare = (s for s in sorted(components) if not self.line.stations[s].components)
        return {s: sorted(components[s]) for s in bare if len(components[s]) > 1}

    def _meant(
        self, row: Row, component: str, any_machine: bool, unlisted: dict[int, list[str]]
    ) -> list[int]:
        """Return the components that a row is about. Raise `Unanswered` unless that is clear."""

        def unclear(text: str, *choices: Answer) -> Unanswered:
            return Unanswered([Question(f"{row.place}: {text}", choices)])

        members = self.members
        if not (called := self.called(row.machine)):
            remedy = suggestion(
                row.machine, dict.fromkeys(member.machine_name for member in members)
            )
            raise unclear(
                f"unknown machine {row.machine[:60]!r}. Correct it, or give it as an `asset` in "
                f"the line file. {remedy}"
            )
        named = [c for c in called if is_called(members[c], component)]
        chosen = named or called
        first = members[chosen[0]]
        if any_machine:
            chosen = [
                c
                for c in chosen
                if members[c].station != first.station or members[c].machine == first.machine
            ]
        if len(machines := list(dict.fromkeys(members[c].machine_name for c in chosen))) > 1:
            raise unclear(f"does not say which machine. Write one of: {abridged_list(machines)}")
        is_undivided = not (
            self.line.stations[first.station].components or first.station in unlisted
        )
        if named or is_undivided or (len(chosen) == 1 and not component):
            return chosen
        wearing = [c for c in chosen if members[c].spec.wear]
        if component.casefold() in WHOLE_MACHINE or (len(wearing) == 1 and not component):
            return wearing or chosen
        if not wearing:
            return []
        names = [members[c].spec.name for c in wearing]
        if not component:
            raise unclear(
                f"names no component of {machines[0]!r}. In a column `component`, write all or "
                f"one of: {abridged_list(names)}"
            )
        meanings = {words(name): f"it is the {name}" for name in names if name}
        meanings |= {"all": "it is the whole machine", "other": "its jobs renew none of them"}
        choices = [Answer({"names": f"{words(component)}:{n}"}, meanings[n]) for n in meanings]
        text = f"unknown component {component[:60]!r} of {machines[0]!r}. Add it to the line, or"
        raise unclear(text, *choices)


def is_called(member: Member, component: str) -> bool:
    """Tell whether a cell names this component, by any of its names or its asset id."""
    names = member.spec.name, member.name, member.asset
    return bool(words(component)) and _loosely(component) in map(_loosely, names)


def _loosely(name: str) -> str:
    """Return a name without its case and punctuation, and a long id as its bare number."""
    is_long_id = re.fullmatch(r"\d{5,}|\d{1,3}([ .,]\d{3}){2,}", name)
    return re.sub(r"\D", "", name).lstrip("0") if is_long_id else words(name)
