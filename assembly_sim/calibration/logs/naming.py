"""Settle the machine and the component of each row, in the line's names if there is one."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from string import digits

from assembly_sim.calibration.logs.history import (
    JOBS,
    WHOLE_MACHINE,
    History,
    Meaning,
    Row,
    by_machine,
    counted,
)
from assembly_sim.calibration.logs.members import Names, is_called
from assembly_sim.calibration.logs.options import LogOptions, pairs_in
from assembly_sim.io.tables.questions import Answer, Question, Unanswered
from assembly_sim.io.tables.table import EMPTY_MARKS, abridged_list
from assembly_sim.io.tables.titles import words
from assembly_sim.model.members import Member
from assembly_sim.model.spec import Line
from assembly_sim.support.errors import InputError, suggestion

OTHER = "other"
"""The right name, in `names`, of a machine or a component that the line does not have."""


class Naming:
    """A Naming corrects the names in the rows of all the exports."""

    def __init__(self, rows: Sequence[Row], options: LogOptions, line: Line | None) -> None:
        """Give each row its right names, and ignore those of other equipment. Raise InputError."""
        self.options, self.names = options, Names(line) if line else None
        self.renamed = {words(name): right for name, right in pairs_in(options.names)}
        self.lists: dict[str, list[str]] = {}
        """The machines of each name that stands for several."""
        self.strangers: dict[str, Row] = {}
        """The first row of each machine that the line lacks or, with no line, that has one row."""
        self.components = defaultdict[str, set[str]](set)
        self.divided: set[str] = set()
        """The machines on which a job must say which of the `components` it is about."""
        self.machines = by_machine(rows)
        self._check_assets(rows[0].source)
        spelt = usual_spellings({name: len(jobs) for name, jobs in self.machines.items()})
        self.known = {words(name): name for name in sorted(spelt.values())}
        components = usual_spellings(Counter(row.component for row in rows))
        for name, jobs in self.machines.items():
            right = spelt[name]
            if renamed := self.renamed.get(words(name)):
                right = self.known.get(words(renamed), renamed)
            if self._name_machine(jobs, right) and (line or any(components)):
                self._name_components(jobs, self._members(right), components)
        if not any(row.component for row in rows):
            self.divided.clear()

    def _members(self, name: str) -> list[Member]:
        return [self.names.members[c] for c in self.names.called(name)] if self.names else []

    def _check_assets(self, source: str) -> None:
        """Raise InputError for an entry of `assets` that neither the exports nor the line have."""
        names = [*self.machines, *(rows[0].asset for rows in self.machines.values())]
        for asset in self.options.assets:
            if not (_picks([asset], names) or self._members(asset)):
                remedy = suggestion(asset, names) if any(names) else "Add columns.station=TITLE"
                raise InputError(f"{source}: assets: there is no {asset!r}. {remedy}")

    def _name_machine(self, rows: Sequence[Row], right: str) -> bool:
        """Give the rows of one name their machine or machines. Ignore them if they have none."""
        name, assets = rows[0].machine, self.options.assets
        is_picked = not assets or _picks(assets, [name, rows[0].asset])
        machines = [] if right == OTHER else self._machines_in(right)
        machines = [machine for machine in machines if is_picked or _picks(assets, [machine])]
        is_strange = not machines or (len(rows) == 1 and not self.names)
        if is_strange and is_picked and words(name) not in self.renamed and counted(rows):
            self.strangers[name] = rows[0]
        joined = "; ".join(machines)
        if len(machines) > 1:
            self.lists[joined] = machines
        for row in rows if joined != name else ():
            if machines:
                row.machine = joined
            else:
                row.ignore("other assets")
        return bool(machines)

    def _machines_in(self, name: str) -> list[str]:
        """Return the machines that a cell names. One order may list several, as in `Mixer 1, 2`."""
        if machines := {member.machine_name for member in self._members(name)}:
            return [machines.pop() if name and len(machines) == 1 else name]
        parts = [part.strip() for part in re.split(r"[,;/|+&\n]| and | und | et ", name)]
        stem = parts[0].rstrip(digits)
        parts = [stem + part if part.isdecimal() else part for part in parts if part]
        if name.casefold() in WHOLE_MACHINE:
            parts = [other for other in self.known.values() if re.fullmatch("[^,;]+", other)]
            parts = [other for other in parts if other.casefold() not in WHOLE_MACHINE]
        if self.names:
            on_the_line = [self._machines_in(part)[0] for part in parts if self._members(part)]
            return list(dict.fromkeys(on_the_line))
        are_alike = len({part.rstrip(digits) for part in parts}) == 1
        signs = sum(words(part) in self.known for part in parts) + are_alike
        if len(parts) > 1 and signs > 1:
            return [self.known.get(words(part), part) for part in parts]
        return [name]

    def _name_components(
        self, rows: Sequence[Row], members: Sequence[Member], spelt: Mapping[str, str]
    ) -> None:
        """Correct the components in one machine's rows. A job's text may name a missing one."""
        machine = rows[0].machine
        is_one_station = len({member.station for member in members}) == 1
        listed = [m for m in members if m.name != m.machine_name and is_one_station]
        rights = {}
        for name in {row.component for row in rows}:
            right = "" if name.casefold() in EMPTY_MARKS else spelt[name]
            right = self.renamed.get(words(name), right)
            rights[name] = next((m.spec.name for m in listed if is_called(m, right)), right)
        if len(listed) == 1 < len(self._members(machine)):  # the row's asset is the component
            rights[""] = listed[0].spec.name
        wearing = {member.spec.name for member in listed if member.spec.wear}
        components = wearing or set(rights.values()) - {"", OTHER, *WHOLE_MACHINE}
        self.components[machine] |= components
        self.divided |= {machine} if len(components) > bool(wearing) else set()
        by_text = defaultdict(set)
        for row in rows:
            row.component = rights[row.component]
            by_text[row.text].add(row.component)
        found = {text: by_text[text] - {""} or _named_in(text, components) for text in by_text}
        for row in rows if components else ():
            if not row.component and row.text and len(found[row.text]) == 1:
                (row.component,) = found[row.text]

    def name_the_rest(self, rows: Sequence[Row], has_failure_modes: bool) -> None:
        """Give a component to each job that still has none, once the jobs have their meanings.

        A service is of the whole machine, also where the components are failure modes that it does
        not name. A failure is of the component that fails most often.
        """
        has_components = any(row.component for row in rows)
        for machine, jobs in by_machine(rows if has_components else ()).items():
            failures = Counter(row.component for row in jobs if row.meaning is Meaning.FAILURE)
            components = sorted(self.components[machine])
            likeliest = max(components, key=failures.__getitem__, default="")
            for row in (row for row in jobs if row.meaning in JOBS):
                is_vague = not row.component or (has_failure_modes and not failures[row.component])
                if row.component == OTHER and OTHER in self.renamed.values():
                    row.meaning, row.why = Meaning.ROUTINE, "its component is not on the line"
                elif is_vague and row.is_service and (components or machine in self.lists):
                    row.component = WHOLE_MACHINE[0]
                elif is_vague:
                    row.component = likeliest
                    row.why += ", and this component fails most often" if components[1:] else ""

    def questions(self, history: History, may_divide: bool) -> Iterator[Question]:
        """Ask about misspelt machines, and about rows that do not fit the line."""
        members = self._members("")
        usual = {member.machine_name for member in members}
        usual = usual or {name for name, rows in self.machines.items() if len(rows) >= 5}
        others = []
        for name, row in list(self.strangers.items())[:200]:
            alike = [other for other in usual if _marks(other) == _marks(name)]
            if not (close := get_close_matches(name, alike, 1, 0.8 if len(name) > 4 else 0.6)):
                others.append(name)
                continue
            same = _renaming(name, close[0], f"it is {close[0]}")
            another = _renaming(name, OTHER if members else name, "it is another machine")
            yield Question(f"{row.place}: unknown machine {name[:60]!r}.", [same, another])
        if not self.names:
            return
        rows = history.by_single_machines()
        wearing = {member.machine_name for member in members if member.spec.wear}
        absent = sorted(wearing - {row.machine for row in rows})
        if others and absent and not self.options.other_assets:
            text = (
                f"{self.strangers[others[0]].place}: unknown machine {abridged_list(others, 5)}, "
                f"and no job for {abridged_list(absent, 5)}. Give each its `asset` in the line, or"
            )
            ignored = Answer({"other_assets": "ignored"}, "the unknown ones are other equipment")
            yield Question(text, [ignored, _renaming(others[0], absent[0], "name each, as in")])
        try:
            self.names.claims(rows, history.kind != "log", may_divide)
        except Unanswered as error:
            yield from error.questions


def _renaming(name: str, right: str, meaning: str) -> Answer:
    return Answer({"names": f"{words(name)}:{words(right)}"}, meaning)


def _picks(assets: Sequence[str], names: Sequence[str]) -> bool:
    """Tell whether some entry of `assets`, in which `*` stands for anything, fits some name."""
    patterns = [asset.casefold().replace("[", "[[]") for asset in assets]
    return any(fnmatchcase(name.casefold(), pattern) for pattern in patterns for name in names)


def usual_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Return for each name the commonest of those that differ only as they were typed or saved."""

    def loosely(name: str) -> str:
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        return re.sub(r"^0+(?=\d+$)|(?<=[^\W\d])[-_ ]+(?=\d|\w\w)", "", plain)

    tidy = {name: re.sub(r"^(\d+)\.0$", r"\1", name) for name in counts}
    usual = {loosely(tidy[name]): tidy[name] for name, _ in Counter(counts).most_common()[::-1]}
    return {name: usual[loosely(tidy[name])] for name in counts}


def _named_in(text: str, components: Iterable[str]) -> set[str]:
    """Return the components whose names stand in the text, in the singular or the plural."""

    def singular(phrase: str) -> set[str]:
        return {word.removesuffix("s") for word in words(phrase).split()}

    return {name for name in components if set() < singular(name) <= singular(text)}


def _marks(name: str) -> list[str]:
    """Return the numbers and single letters in a name, by which like machines are told apart."""
    with_zeros = re.sub(r"(?<=\d)o|o(?=\d)", "0", name.casefold())  # a letter typed for a digit
    return re.findall(r"\d+|\b\w\b", with_zeros)
