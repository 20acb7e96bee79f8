"""Settle the machine and the component of each row, in the line's names if there is one."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

from assembly_sim.calibration.logs.history import (
    JOBS,
    WHOLE_MACHINE,
    Meaning,
    Row,
    by_machine,
    counted,
)
from assembly_sim.calibration.logs.members import Names, is_called
from assembly_sim.calibration.logs.options import LogOptions, pairs_in
from assembly_sim.io.tables.questions import Answer, Question
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.io.tables.titles import words
from assembly_sim.model.spec import Line
from assembly_sim.support.errors import InputError, suggestion

OTHER = "other"
"""The right name, in `names`, of a machine or a component that the line does not have."""


class Naming:
    """A Naming corrects the names in the rows of all the exports."""

    def __init__(self, rows: Sequence[Row], options: LogOptions, line: Line | None) -> None:
        """Give each row its right names, and ignore those of other equipment. Raise InputError."""
        self.rows, self.options = rows, options
        self.names = Names(line) if line else None
        self.renamed = {words(name): right for name, right in pairs_in(options.names)}
        self.lists: dict[str, list[str]] = {}
        """The machines of each name that stands for several."""
        self.strangers: dict[str, list[Row]] = {}
        """The rows of each machine that the line does not have."""
        machines = by_machine(rows)
        spelt = usual_spellings(row.machine for row in rows)
        picked = self._picked(machines)
        known = set(spelt.values())
        for name, jobs in machines.items():
            right = self.renamed.get(words(name), spelt[name])
            listed = self._machines_in(right, known)
            is_picked = any(asset in picked for asset in (name, *listed))
            if right == OTHER or not is_picked or not listed:
                if right != OTHER and is_picked:
                    self.strangers[name] = counted(jobs)
                for row in jobs:
                    row.ignore("other assets")
                continue
            machine = "; ".join(listed)
            self.lists |= {machine: listed} if len(listed) > 1 else {}
            for row in jobs:
                row.machine = machine
            self._name_components(jobs, self.names.called(right) if self.names else [])
        spelt = usual_spellings(row.component for row in rows)
        for row in rows if any(name != right for name, right in spelt.items()) else ():
            row.component = spelt[row.component]

    def _picked(self, machines: dict[str, list[Row]]) -> set[str]:
        """Return the names that `assets` picks. Raise InputError for an entry that picks none."""
        picked = set() if self.options.assets else set(machines)
        for asset in self.options.assets:
            pattern = asset.casefold().replace("[", "[[]")
            found = {
                name
                for name, rows in machines.items()
                for alias in (name, rows[0].asset)
                if fnmatchcase(alias.casefold(), pattern)
            }
            if not (found or (self.names and self.names.called(asset))):
                remedy = (
                    suggestion(asset, machines) if any(machines) else "Add columns.station=TITLE"
                )
                raise InputError(f"{self.rows[0].source}: assets: there is no {asset!r}. {remedy}")
            picked |= found
        return picked

    def _machines_in(self, name: str, known: Collection[str]) -> list[str]:
        """Return the machines that a cell names. One order may list several, as in `Mixer 1, 2`."""
        if not name or (self.names and self.names.called(name)):
            return [self._on_the_line(name)]
        parts = [part.strip() for part in re.split(r"[,;/+&\n]| and | und ", name) if part.strip()]
        stem = parts[0].rstrip("0123456789") if parts else ""
        parts = [stem + part if part.isdecimal() else part for part in parts]
        if name.casefold() in WHOLE_MACHINE:
            parts = sorted(
                other for other in known if other and not re.search("[,;]", other) and other != name
            )
        if self.names:
            return list(
                dict.fromkeys(self._on_the_line(part) for part in parts if self.names.called(part))
            )
        are_alike = len({part.rstrip("0123456789") for part in parts}) == 1 and any(
            part in known for part in parts
        )
        return (
            parts
            if len(parts) > 1 and (are_alike or sum(part in known for part in parts) > 1)
            else [name]
        )

    def _on_the_line(self, name: str) -> str:
        """Return the line's name for a machine, or the given one if that fits several."""
        names = self.names
        machines = {names.members[c].machine_name for c in names.called(name)} if names else set()
        return machines.pop() if len(machines) == 1 and name else name

    def _name_components(self, rows: Sequence[Row], called: Sequence[int]) -> None:
        """Correct the components in one machine's rows. A job's text may name a missing one."""
        members = [self.names.members[c] for c in called if self.names]
        is_divided = bool(
            self.names and members and self.names.line.stations[members[0].station].components
        )
        rights = {}
        for name in {row.component for row in rows}:
            right = self.renamed.get(words(name), name)
            matches = [member.spec.name for member in members if is_called(member, right)]
            rights[name] = matches[0] if matches and is_divided else right
        if (
            is_divided
            and self.names
            and len(members) == 1 < len(self.names.called(members[0].machine_name))
        ):
            rights[""] = members[0].spec.name  # the row's asset is the component itself
        by_text = defaultdict(set)
        for row in rows if any(rights.values()) else ():
            row.component = rights[row.component]
            by_text[row.text].add(row.component)
        components = (
            {member.spec.name for member in members} if is_divided else set(rights.values()) - {""}
        )
        unnamed = {row.text for row in rows if row.text and not row.component} if components else ()
        found = {text: by_text[text] - {""} or _named_in(text, components) for text in unnamed}
        for row in rows if found else ():
            if not row.component and len(found.get(row.text, ())) == 1:
                (row.component,) = found[row.text]

    def name_the_rest(self, rows: Sequence[Row], names_modes: bool) -> None:
        """Give a component to each job that still has none, once the jobs have their meanings.

        A service is of the whole machine, and a failure is of the component that fails most often.
        `names_modes` says that the components are failure modes, which no service can name.
        """
        jobs = [row for row in rows if row.meaning in JOBS]
        for row in jobs:
            if row.component == OTHER and OTHER in self.renamed.values():
                row.meaning, row.why = Meaning.ROUTINE, "its component is not on the line"
        for machine, machine_rows in by_machine(row for row in jobs if row.meaning in JOBS).items():
            failures = Counter(
                row.component for row in machine_rows if row.meaning is Meaning.FAILURE
            )
            named = Counter(row.component for row in machine_rows)
            likeliest = max(
                named.keys() - {"", *WHOLE_MACHINE},
                key=lambda name: (failures[name], named[name], name),
                default="",
            )
            for row in machine_rows if likeliest or machine in self.lists else ():
                if row.is_service and (
                    not row.component or (names_modes and row.component not in failures)
                ):
                    row.component = WHOLE_MACHINE[0] if likeliest else ""
                elif not row.component and likeliest:
                    row.component = likeliest
                    row.why += ", and this component fails most often"

    def questions(self) -> list[Question]:
        """Ask about machines that are misspelt, or that may be the line's under another name."""
        machines = Counter(row.machine for row in counted(self.rows))
        rare: dict[str, list[Row]] = {
            name: [] for name, count in machines.items() if count == 1 and not self.names
        }
        rare |= by_machine(row for row in counted(self.rows) if row.machine in rare) if rare else {}
        usual = [name for name, count in machines.items() if count >= 5]
        if self.names:
            usual = list(dict.fromkeys(member.machine_name for member in self.names.members))
        strangers = {
            name: rows
            for name, rows in (self.strangers | rare).items()
            if rows and words(name) not in self.renamed
        }
        questions = []
        for name in list(strangers)[:200]:
            alike = [other for other in usual if _marks(other) == _marks(name)]
            if close := get_close_matches(name, alike, 1, 0.8 if len(name) > 4 else 0.6):
                yes = Answer(
                    {"names": f"{words(name)}:{words(close[0]) if self.names else close[0]}"},
                    f"it is {close[0]}",
                )
                no = Answer(
                    {"names": f"{words(name)}:{OTHER if self.names else name}"},
                    "it is another machine",
                )
                questions.append(
                    Question(
                        f"{strangers.pop(name)[0].place}: unknown machine {name[:60]!r}.", [yes, no]
                    )
                )
        if self.names and strangers and not self.options.other_assets:
            seen = {machine for name in machines for machine in self.lists.get(name, [name])}
            members = self.names.members
            if absent := list(
                dict.fromkeys(
                    m.machine_name for m in members if m.spec.wear and m.machine_name not in seen
                )
            ):
                name, rows = next(iter(strangers.items()))
                text = (
                    f"{rows[0].place}: unknown machine "
                    f"{abridged_list([*map(repr, strangers)], 5)}, and the log has no job for "
                    f"{abridged_list(absent, 5)}. Give the line's machines their ids as `asset` "
                    "in the line file, or"
                )
                choices = [
                    Answer({"other_assets": "ignored"}, "the unknown ones are other equipment")
                ]
                choices.append(
                    Answer(
                        {"names": f"{words(name)}:{words(absent[0])}"},
                        f"{name[:60]} is {absent[0]}, or another",
                    )
                )
                questions.append(Question(text, choices))
        return questions


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """Return for each name the commonest of those that differ only as they were typed or saved."""

    def loosely(name: str) -> str:
        return unicodedata.normalize("NFKC", name).casefold().rstrip(".")

    counts = Counter(names)
    tidy = {name: re.sub(r"^(\d+)\.0$", r"\1", re.sub(" +", " ", name)) for name in counts}
    usual = {loosely(tidy[name]): tidy[name] for name, _ in reversed(counts.most_common())}
    return {name: usual[loosely(tidy[name])] for name in counts}


def _named_in(text: str, components: Iterable[str]) -> set[str]:
    """Return the components whose names stand in the text, in the singular or the plural."""
    singular = {word.removesuffix("s") for word in words(text).split()}
    names = {name: {word.removesuffix("s") for word in words(name).split()} for name in components}
    return {
        name
        for name, parts in names.items()
        if parts and parts <= singular and name not in WHOLE_MACHINE
    }


def _marks(name: str) -> list[str]:
    """Return the numbers and single letters in a name, by which like machines are told apart."""
    return re.findall(r"\d+|\b\w\b", name.casefold())
