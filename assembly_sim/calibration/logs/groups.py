"""Group an export's rows by the kind of work that they are, and give each group one meaning.

A group is the rows with the same labels: order type, activity and reason. Its meaning is stated by
the user, known from a usual code, or proposed from its words and its rhythm. Jobs that would renew
a component are then split by any trait that puts this in doubt. Every proposal is asked about.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from assembly_sim.calibration.logs import rhythms
from assembly_sim.calibration.logs.export import Export
from assembly_sim.calibration.logs.history import JOBS, SERVICES, Meaning, Row
from assembly_sim.calibration.logs.rhythms import BRIEF, SAMPLE
from assembly_sim.calibration.logs.vocabulary import (
    BY_TOPIC,
    EMPTY,
    code_of,
    codes_in,
    known_meanings,
    stated_meanings,
    topic_of,
)
from assembly_sim.io.tables.questions import Answer, Question

ANY_OTHER, NO_COMPONENT = "any other", "no component"
SAP_CODES = {"pm01": Meaning.FAILURE, "m2": Meaning.FAILURE, "pm02": Meaning.SERVICE}
MOST_SHOWN, MOST_JUDGED = 30, 100


class Group(NamedTuple):
    """A Group holds rows of one kind of work and, once it is judged, their meaning and why."""

    labels: tuple[str, ...]
    rows: list[Row]
    meaning: Meaning = Meaning.IGNORED
    why: str = ""
    is_sure: bool = True

    @property
    def name(self) -> str:
        return "/".join(label or EMPTY for label in self.labels)

    @property
    def codes(self) -> tuple[str, ...]:
        return tuple(map(code_of, self.labels))

    def as_entry(self) -> str:
        """Return the entry of `codes` that states the group's meaning."""
        codes = (label if label.isdecimal() else code_of(label) for label in self.labels)
        return f"{'/'.join(codes)}:{self.meaning.name.lower()}"

    def known(self, meaning: Meaning, why: str) -> "Group":
        return Group(self.labels, self.rows, meaning, why)

    def proposed(self, meaning: Meaning, why: str) -> "Group":
        return Group(self.labels, self.rows, meaning, why, is_sure=False)


class Grouping:
    """A Grouping gives the rows of one export their groups and their meanings."""

    def __init__(self, export: Export, divided: Collection[str]) -> None:
        """Group the rows. On the `divided` machines, a failure must name its component."""
        self.export, self.options, self.divided = export, export.options, divided
        self.stated, self.minute = stated_meanings(export.options), export.times.minute
        labels = export.columns.labels
        self.usual_codes = known_meanings(labels[0], export.options) if labels else {}
        self.is_tick_box = bool(labels) and codes_in(labels[0]) == {EMPTY, "x"}
        self.groups = [self._known(group) for group in _groups_of(export) if group.rows]
        meanings = {g.name: g.meaning if g.why else _meaning_of_words(g) for g in self.groups}
        job_groups = {name for name in meanings if meanings[name] in (None, *JOBS)}
        self.possible_jobs = [row for row in export.rows[:SAMPLE] if row.group in job_groups]

    def apply(self) -> list[Group]:
        """Give each row its group's meaning, and return the groups that need an answer."""
        groups = [group for group in self.groups if group.why]
        unknown = sorted((g for g in self.groups if not g.why), key=lambda g: -len(g.rows))
        for group in unknown[:MOST_JUDGED]:
            failures = [other for other in groups if other.meaning is Meaning.FAILURE]
            groups.append(self._as_the_services(group) or self._proposed(group, failures))
        groups += [group.proposed(Meaning.IGNORED, "it is rare") for group in unknown[MOST_JUDGED:]]
        if self.export.kind == "log":
            groups = list(self._split_by_traits([self._doubted(group) for group in groups]))
        for group in groups:
            name, meaning, why = group.name, group.meaning, group.why
            for row in group.rows:
                row.group, row.meaning, row.why = name, meaning, why
        return [g for g in groups if not g.is_sure and any(map(self._will_count, g.rows))]

    def _will_count(self, row: Row) -> bool:
        return not row.is_open and bool(row.machine or not self.export.columns.station)

    def _known(self, group: Group) -> Group:
        """Return the group with the meaning that the user's keys or its code give it, if any.

        A stated name fits if it begins with the first label, and a word alone may be a later label.
        The most particular name wins.
        """
        first, *later = codes = group.codes
        names = [codes[:length] for length in range(1, len(codes))]
        names += [(code,) for code in later if not code.isdecimal() and code != EMPTY]
        names += [*((first, code) for code in later), codes]
        usual = self.export.usual or (None if self.export.columns.labels else Meaning.FAILURE)
        if fitting := [name for name in names if name in self.stated]:
            return group.known(self.stated[fitting[-1]], "you said so")
        if meaning := self.usual_codes.get(first):
            return group.known(meaning, "a usual code")
        if meaning := usual or self.stated.get((ANY_OTHER,)):
            return group.known(meaning, "nothing says otherwise")
        if self.options.failure and self.options.preventive and first != EMPTY:
            is_routine = _meaning_of_words(group) is Meaning.ROUTINE
            return group.known(Meaning.ROUTINE if is_routine else Meaning.IGNORED, "other work")
        return group

    def _as_the_services(self, group: Group) -> Group | None:
        """Return the group as the services, if only the failures are marked and it must be those.

        In a log it never suffices that a group is no failure. Its code or its rhythm must show it.
        """
        code = group.codes[0]
        if not (self.is_tick_box if code == EMPTY else self.options.failure):
            return None
        if self.export.kind != "log":
            return group.known(Meaning.SERVICE, "no failure")
        if SAP_CODES.get(code) is Meaning.SERVICE:
            return group.known(Meaning.SERVICE, "a usual code")
        rivals = {g.codes[0] for g in self.groups if not g.why or g.meaning in SERVICES} - {code}
        is_brief = 0 < self._minutes(group) < BRIEF / 1.5
        is_other_work = _meaning_of_words(group) not in (None, Meaning.SERVICE)
        if rivals or is_brief or is_other_work or self._ends_stops(group):
            return None
        irregularity = rhythms.irregularity(self.possible_jobs, group.name)
        is_word = re.fullmatch(r"\D{3,}", code) and code != EMPTY
        if irregularity < rhythms.UNLIKE_CHANCE or (math.isinf(irregularity) and not is_word):
            return group.known(Meaning.SERVICE, "the one other code")
        return None

    def _proposed(self, group: Group, failures: Sequence[Group]) -> Group:
        """Return the group with the meaning that its words, rhythm and durations suggest."""
        code, by_words = group.codes[0], _meaning_of_words(group)
        lacks_failures = not (failures or self.options.failure)
        if self.export.kind != "log":
            is_failure = by_words is Meaning.FAILURE or lacks_failures
            return group.proposed(Meaning.FAILURE if is_failure else Meaning.RUNNING, "a guess")
        if self._ends_stops(group):
            return group.proposed(Meaning.RESTART, "each soon follows another row")
        if code in SAP_CODES:
            return group.proposed(SAP_CODES[code], "a usual code")
        if by_words:
            return group.proposed(by_words, "its words")
        minutes = self._minutes(group)
        if rhythms.irregularity(self.possible_jobs, group.name) < rhythms.REGULAR and code != EMPTY:
            meaning = Meaning.ROUTINE if 0 < minutes <= BRIEF else Meaning.SERVICE
            return group.proposed(meaning, "it is regular")
        is_like_a_repair = minutes >= min(map(self._minutes, failures[:3]), default=0) / 2
        is_failure = lacks_failures or (is_like_a_repair and not self.options.failure)
        return group.proposed(Meaning.FAILURE if is_failure else Meaning.IGNORED, "it is irregular")

    def _minutes(self, group: Group) -> float:
        """Return the usual duration of a group's jobs, or 0 if they have none."""
        durations = [row.duration for row in group.rows[:SAMPLE] if row.duration]
        return median(durations or [0]) / self.minute

    def _doubted(self, group: Group) -> Group:
        """Return the group as it is, or with another proposal if its labels or rhythm say so."""
        if any(name in self.stated for name in (group.codes, group.codes[:2], group.codes[-1:])):
            return group
        for topic in map(topic_of, group.labels[0 if self.export.usual else 1 :]):
            is_no_service = group.meaning in SERVICES and BY_TOPIC.get(topic) is Meaning.ROUTINE
            if is_no_service or (group.meaning in JOBS and topic in ("waiting", "project")):
                return group.proposed(BY_TOPIC[topic], "its words")
        if group.meaning is Meaning.SERVICE and self._is_far_more_frequent(group):
            return group.proposed(Meaning.ROUTINE, "far more than other services")
        if group.meaning in (Meaning.FAILURE, Meaning.RUNNING) and self._ends_stops(group):
            return group.proposed(Meaning.RESTART, "each soon follows another row")
        return group

    def _is_far_more_frequent(self, group: Group) -> bool:
        """Tell whether an activity of which nothing else is known outnumbers its code's others."""
        has_sizes = any(row.duration or row.cost for row in group.rows[:SAMPLE])
        if len(group.rows) < 15 or has_sizes or any(map(topic_of, group.labels[1:])):
            return False
        under_its_code = sum(len(g.rows) for g in self.groups if g.codes[0] == group.codes[0])
        return 0.6 * under_its_code < len(group.rows) < under_its_code

    def _ends_stops(self, group: Group) -> bool:
        """Tell whether the group's rows say that a machine runs again, in a log with no ends."""
        export = self.export
        if not export.dated or export.columns.times.end or export.times.by_day:
            return False
        is_about_half = 0.2 < len(group.rows) / len(export.rows) < 0.6
        return is_about_half and rhythms.follows_the_others(export.rows[:SAMPLE], group.name)

    def _split_by_traits(self, groups: Sequence[Group]) -> Iterator[Group]:
        """Split off the jobs that may renew nothing, or that do not say what they renew."""
        services = [row for group in groups if group.meaning in SERVICES for row in group.rows]
        rounds = rhythms.Rounds(services, self.minute)
        itemised = {row.machine for row in services if row.component}
        for group in groups:
            traits: dict[Row, str] = {}
            must_name = self.divided if group.meaning is Meaning.FAILURE else ()
            if group.meaning in SERVICES:
                stated = [codes[-1] for codes in self.stated if codes[:-1] == group.codes]
                traits, must_name = rounds.traits(group.rows, stated), itemised
            by_trait = defaultdict(list)
            for row in group.rows:
                is_vague = not row.component and row.machine in must_name
                by_trait[traits.get(row, NO_COMPONENT if is_vague else "")].append(row)
            yield from (self._part(group, trait, rows) for trait, rows in by_trait.items())

    def _part(self, group: Group, trait: str, rows: list[Row]) -> Group:
        """Return the rows of a group that have a trait, as a group with a meaning of its own."""
        part, is_whole = Group((*group.labels, trait), rows), len(rows) == len(group.rows)
        if trait and (meaning := self.stated.get(part.codes) or self.stated.get((trait,))):
            return part.known(meaning, "you said so")
        if not trait or (is_whole and group.codes in self.stated):
            return group._replace(rows=rows)
        meaning = Meaning.ROUTINE if group.meaning in SERVICES else group.meaning
        why = "far less than other services" if "up to" in trait else "far more than other services"
        why = f"it names {trait}" if trait in (*BY_TOPIC, NO_COMPONENT) else why
        return (group if is_whole else part).proposed(meaning, why)


def _groups_of(export: Export) -> list[Group]:
    """Name each row's group, and return the groups without the rows that are ignored."""
    whole = "planned jobs" if export.usual is Meaning.SERVICE else "all rows"
    columns = [column.cells for column in export.columns.labels] or [[whole] * len(export.rows)]
    by_labels = defaultdict(list)
    for labels, row in zip(zip(*columns, strict=True), export.rows, strict=True):
        by_labels[labels].append(row)
    groups: dict[tuple[str, ...], Group] = {}
    for labels, rows in by_labels.items():  # those that differ only as they were typed are one
        group = groups.setdefault(tuple(map(code_of, labels)), Group(labels, []))
        group.rows.extend(row for row in rows if row.meaning is not Meaning.IGNORED)
        name = group.name
        for row in rows:
            row.group = name
    return list(groups.values())


def _meaning_of_words(group: Group) -> Meaning | None:
    """Return what the group's last telling label says, or else what most of its texts say."""
    by_labels = [BY_TOPIC[topic] for topic in map(topic_of, group.labels) if topic]
    votes = Counter(BY_TOPIC.get(topic_of(row.text)) for row in group.rows[: SAMPLE // 10])
    if by_labels or 2 * votes[Meaning.ROUTINE] > votes.total():
        return by_labels[-1] if by_labels else Meaning.ROUTINE
    return Meaning.FAILURE if 3 * votes[Meaning.FAILURE] > votes.total() else None


def sample_of(rows: Sequence[Row]) -> str:
    """Return the commonest text of the rows, or else the number and the machine of the first."""
    texts = Counter(row.text for row in rows[:SAMPLE] if row.text)
    text = texts.most_common(1)[0][0] if texts else f"row {rows[0].number} {rows[0].asset}"
    return " ".join(text.split())[:50]


def question_about(groups: Sequence[Group], export: Export) -> Question:
    """Return the one question that shows these groups, and asks whether the proposals are right."""
    merged: dict[tuple[str, ...], Group] = {}
    for group in groups:
        merged.setdefault(group.codes, group._replace(rows=[])).rows.extend(group.rows)
    shown = sorted(merged.values(), key=lambda group: -len(group.rows))[:MOST_SHOWN]
    table = [["rows", "group", "proposed", "because", "for example"]]
    table += [[f"{len(g.rows):,}", g.name[:60], g.meaning, g.why, sample_of(g.rows)] for g in shown]
    widths = [max(map(len, cells)) for cells in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
    if len(merged) > MOST_SHOWN:
        lines.append(f'and more, which "codes={ANY_OTHER}:MEANING" settles at once')
    lines.append(f"A meaning is one of: {', '.join(meaning.name.lower() for meaning in Meaning)}.")
    entries = ",".join(group.as_entry() for group in shown)
    choices = [Answer({"codes": f"[{entries}]" if len(shown) > 1 else entries}, "yes")]
    labels = export.columns.labels
    if labels and not export.options.failure and len(codes := sorted(codes_in(labels[0]))) == 2:
        choices += [Answer({"failure": code}, f"only {code} is a failure") for code in codes]
    titles = " and ".join(repr(column.name[:60]) for column in labels) or "rows"
    opening = f"{groups[0].rows[0].source}: do these groups of {titles} mean what is proposed?"
    return Question("\n    ".join([opening, *lines]), choices)
