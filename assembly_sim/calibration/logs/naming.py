"""Settle the machine and the component of each row, in the line's names if there is one."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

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
from assembly_sim.io.tables.table import abridged_list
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
        spelt = usual_spellings({name: len(jobs) for name, jobs in self.machines.items()})
        known, picked = set(spelt.values()), self._picked(rows[0].source)
        by_words = {words(name): name for name in sorted(known)}
        components = usual_spellings(Counter(row.component for row in rows))
        for name, jobs in self.machines.items():
            right = self.renamed.get(words(name), spelt[name])
            right = by_words.get(words(right), right) if words(name) in self.renamed else right
            is_wanted = right != OTHER and name in picked
            listed = self._machines_in(right, known) if is_wanted else []
            is_strange = not listed or (not line and len(jobs) == 1 and right == name)
            if is_wanted and is_strange and words(name) not in self.renamed and counted(jobs):
                self.strangers[name] = jobs[0]
            machine = "; ".join(listed)
            self.lists |= {machine: listed} if listed[1:] else {}
            for row in jobs if machine != name else ():
                if listed:
                    row.machine = machine
                else:
                    row.ignore("other assets")
            if listed and (line or any(components)):
                self._name_components(jobs, self._members(right), components)
        if not any(row.component for row in rows):
            self.divided.clear()

    def _members(self, name: str) -> list[Member]:
        return [self.names.members[c] for c in self.names.called(name)] if self.names else []

    def _picked(self, source: str) -> set[str]:
        """Return the names that `assets` picks. Raise InputError for an entry that picks none."""
        picked = set() if self.options.assets else set(self.machines)
        aliases = [
            (name, alias) for name, rows in self.machines.items() for alias in (name, rows[0].asset)
        ]
        for asset in self.options.assets:
            pattern = asset.casefold().replace("[", "[[]")
            found = {name for name, alias in aliases if fnmatchcase(alias.casefold(), pattern)}
            if not (found or self._members(asset)):
                remedy = (
                    suggestion(asset, self.machines)
                    if any(self.machines)
                    else "Add columns.station"
                )
                raise InputError(f"{source}: assets: there is no {asset!r}. {remedy}")
            picked |= found
        return picked

    def _machines_in(self, name: str, known: Collection[str]) -> list[str]:
        """Return the machines that a cell names. One order may list several, as in `Mixer 1, 2`."""
        if machines := {member.machine_name for member in self._members(name)}:
            return [machines.pop() if name and len(machines) == 1 else name]
        parts = [part.strip() for part in re.split(r"[,;/+&\n]| and | und ", name)]
        stem = parts[0].rstrip("0123456789")
        parts = [stem + part if part.isdecimal() else part for part in parts if part]
        if name.casefold() in WHOLE_MACHINE:
            parts = sorted(
                other for other in known if re.fullmatch("[^,;]+", other) and other != name
            )
        if self.names:
            return [
                *{
                    m: 1
                    for part in parts
                    if self._members(part)
                    for m in self._machines_in(part, ())
                }
            ]
        are_alike = len({part.rstrip("0123456789") for part in parts}) == 1
        return (
            parts if parts[1:] and sum(part in known for part in parts) + are_alike > 1 else [name]
        )

    def _name_components(
        self, rows: Sequence[Row], members: Sequence[Member], spelt: Mapping[str, str]
    ) -> None:
        """Correct the components in one machine's rows. A job's text may name a missing one."""
        machine = rows[0].machine
        is_one_station = len({member.station for member in members}) == 1
        listed = [m for m in members if m.name != m.machine_name and is_one_station]
        rights = {}
        for name in {row.component for row in rows}:
            right = self.renamed.get(words(name), spelt[name])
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
        found = {
            text: names - {""} or _named_in(text, components)
            for text, names in by_text.items()
            if text
        }
        for row in rows if components else ():
            if not row.component and len(found.get(row.text, ())) == 1:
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
                elif is_vague and row.is_service and (components[1:] or machine in self.lists):
                    row.component = WHOLE_MACHINE[0]
                elif is_vague:
                    row.component = likeliest
                    row.why += ", and this component fails most often" if components[1:] else ""

    def questions(self, history: History, may_divide: bool) -> list[Question]:
        """Ask about misspelt machines, and about rows that do not fit the line."""
        members = self._members("")
        usual = [name for name, rows in self.machines.items() if len(rows) >= 5]
        usual = [*{member.machine_name: 1 for member in members}] or usual
        questions, others = [], []
        for name, row in list(self.strangers.items())[:200]:
            alike = [other for other in usual if _marks(other) == _marks(name)]
            for close in get_close_matches(name, alike, 1, 0.8 if len(name) > 4 else 0.6):
                yes = Answer({"names": f"{words(name)}:{words(close)}"}, f"it is {close}")
                no = Answer(
                    {"names": f"{words(name)}:{OTHER if members else name}"}, "it is another"
                )
                questions.append(
                    Question(f"{row.place}: unknown machine {name[:60]!r}.", [yes, no])
                )
                break
            else:
                others.append(name)
        if not self.names:
            return questions
        rows = history.by_single_machines()
        absent = sorted(
            {m.machine_name for m in members if m.spec.wear} - {row.machine for row in rows}
        )
        if others and absent and not self.options.other_assets:
            text = (
                f"{self.strangers[others[0]].place}: unknown machine {abridged_list(others, 5)}, "
                "and "
                f"no job for {abridged_list(absent, 5)}. Give each its `asset` in the line file, or"
            )
            ignored = Answer({"other_assets": "ignored"}, "the unknown ones are other equipment")
            renamed = Answer({"names": f"{words(others[0])}:{words(absent[0])}"}, "name each")
            questions.append(Question(text, [ignored, renamed]))
        try:
            self.names.claims(rows, history.kind != "log", may_divide)
        except Unanswered as error:
            questions += error.questions
        return questions


def usual_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Return for each name the commonest of those that differ only as they were typed or saved."""

    def loosely(name: str) -> str:
        return unicodedata.normalize("NFKC", name).casefold().rstrip(".")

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
    return re.findall(r"\d+|\b\w\b", name.casefold())
