"""Group an export's rows by the kind of work that they are, and give each group one meaning.

A group is the rows with the same labels: order type, activity and reason. Its meaning is stated by
the user, known from a usual code, or proposed from its words and its rhythm. Jobs that would renew
a component are then split by any trait that puts this in doubt. Every proposal is asked about.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from assembly_sim.calibration.logs.export import Export
from assembly_sim.calibration.logs.history import JOBS, SERVICES, Meaning, Row, by_owner, by_start
from assembly_sim.calibration.logs.vocabulary import (
    EMPTY,
    RENEWAL,
    ROUTINE_TOPICS,
    code_of,
    codes_in,
    stated_meanings,
    topic_of,
)
from assembly_sim.io.tables.questions import Answer, Question

ANY_OTHER, NO_COMPONENT = "any other", "no component"
SAP_CODES = {"pm01": Meaning.FAILURE, "m2": Meaning.FAILURE, "pm02": Meaning.SERVICE}
BY_TOPIC = dict.fromkeys(ROUTINE_TOPICS, Meaning.ROUTINE) | {
    "waiting": Meaning.IGNORED,
    "failure": Meaning.FAILURE,
    RENEWAL: Meaning.SERVICE,
    "service": Meaning.SERVICE,
}
REGULAR, UNLIKE_CHANCE = 0.12, 0.4
"""Limits for the usual deviation of a gap from its median, as a share. By chance it is 0.69."""
BRIEF = 30
"""The most minutes that a round usually takes."""
MOST_SHOWN, SAMPLE = 30, 5_000


@dataclass
class Group:
    """A Group holds rows of one kind of work, with their meaning and the reason for it."""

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

    @property
    def key(self) -> str:
        """The name as it is typed in `codes`."""
        return "/".join(label if label.isdecimal() else code_of(label) for label in self.labels)

    def judged(self, meaning: Meaning, why: str, is_sure: bool) -> "Group":
        return Group(self.labels, self.rows, meaning, why, is_sure)


class Grouping:
    """A Grouping gives the rows of one export their groups and their meanings."""

    def __init__(self, export: Export) -> None:
        self.export, self.options = export, export.options
        self.stated = stated_meanings(export.options)
        self.minute = export.times.minute
        labels = [column.cells for column in export.columns.labels]
        by_cells = defaultdict(list)
        for row, *cells in zip(export.rows, *labels, strict=True):
            by_cells[tuple(cells)].append(row)
        whole = "planned jobs" if export.usual is Meaning.SERVICE else "all rows"
        groups: dict[tuple[str, ...], Group] = {}
        for cells_of_group, rows in by_cells.items():
            group = Group(cells_of_group or (whole,), [])
            group = groups.setdefault(group.codes, group)
            name = group.name
            for row in rows:
                row.group = name
            group.rows += [row for row in rows if row.meaning is not Meaning.IGNORED]
        self.asides: set[str] = set()
        """The names of the groups that seem to renew nothing, and so set no rhythm."""
        self.groups = [group for group in groups.values() if group.rows]

    def apply(self) -> list[Group]:
        """Give each row its group's meaning, and return the groups that need an answer."""
        groups = [self._stated(group) or self._known(group) or group for group in self.groups]
        settled = [group for group in groups if group.why]
        unknown = sorted((g for g in groups if not g.why), key=lambda group: -len(group.rows))
        for group in groups:
            meaning = group.meaning if group.why else self._meaning_of_words(group)
            if meaning in (Meaning.IGNORED, Meaning.ROUTINE, Meaning.STOP):
                self.asides.add(group.name)
        for group in unknown:
            failures = [other for other in settled if other.meaning is Meaning.FAILURE]
            proposed = self._proposed(group, failures)
            settled.append(self._as_the_rest(proposed, groups) or proposed)
        if self.export.kind == "log":
            settled = list(self._split_by_doubts(settled))
        for group in settled:
            name = group.name
            for row in group.rows:
                row.group, row.meaning, row.why = name, group.meaning, group.why
        unsure = [group for group in settled if not group.is_sure]
        return [group for group in unsure if not all(row.is_open for row in group.rows)]

    def _stated(self, group: Group) -> Group | None:
        """Return the group with the meaning of the most particular name that the user has given.

        A name fits if it begins with the group's first label. A word alone may be a later label.
        """
        first, *later = codes = group.codes
        names = [codes[:length] for length in range(1, len(codes))]
        names += [(code,) for code in later if not code.isdecimal() and code != EMPTY]
        names += [*((first, code) for code in later), codes]
        if fitting := [name for name in names if name in self.stated]:
            stated = group.judged(self.stated[fitting[-1]], "you said so", True)
            return (
                stated if len(fitting[-1]) > 1 or fitting[-1] != (first,) else self._doubted(stated)
            )
        return None

    def _known(self, group: Group) -> Group | None:
        """Return the group with the meaning that its code or the user's other keys give it."""
        options, code = self.options, group.codes[0]
        usual = self.export.usual or (None if self.export.columns.labels else Meaning.FAILURE)
        if meaning := self.export.known.get(code):
            return self._doubted(group.judged(meaning, "a usual code", True))
        if usual:
            return self._doubted(group.judged(usual, "no column says otherwise", True))
        if meaning := self.stated.get((ANY_OTHER,)):
            return self._doubted(group.judged(meaning, "you said so of any other", True))
        if options.failure and options.preventive and code != EMPTY:
            is_routine = self._meaning_of_words(group) is Meaning.ROUTINE
            meaning = Meaning.ROUTINE if is_routine else Meaning.IGNORED
            return group.judged(meaning, "other work: neither a failure nor preventive", True)
        return None

    def _doubted(self, group: Group) -> Group:
        """Return the group as it is, or with another proposal if its labels or rhythm say so."""
        for label in group.labels[0 if self.export.usual else 1 :]:
            topic = topic_of(label)
            is_no_renewal = group.meaning in SERVICES and topic in ROUTINE_TOPICS
            if is_no_renewal or (group.meaning in JOBS and topic in ("waiting", "project")):
                return group.judged(BY_TOPIC[topic], f"its name speaks of {topic}", False)
        is_stated = (group.codes[0],) in self.stated
        if group.meaning is Meaning.RUNNING and not is_stated and self._ends_stops(group):
            return group.judged(Meaning.RESTART, "each soon follows another row", False)
        return group

    def _proposed(self, group: Group, failures: Sequence[Group]) -> Group:
        """Return the group with the meaning that its words, rhythm and durations suggest."""
        is_open = not (failures or self.options.failure)
        by_code, by_words = SAP_CODES.get(group.codes[0]), self._meaning_of_words(group)
        if self.export.kind != "log":
            meaning = Meaning.FAILURE if by_words is Meaning.FAILURE or is_open else Meaning.RUNNING
            return group.judged(meaning, "a guess", False)
        if self._ends_stops(group):
            return group.judged(Meaning.RESTART, "each soon follows another row", False)
        if by_code:
            return self._doubted(group.judged(by_code, "a usual code of SAP", False))
        if by_words:
            return group.judged(by_words, "its words", False)
        duration = _usual_duration(group.rows)
        if self._irregularity(group) < REGULAR and group.codes != (EMPTY,):
            is_brief = 0 < duration <= BRIEF * self.minute
            return group.judged(
                Meaning.ROUTINE if is_brief else Meaning.SERVICE, "its regular rhythm", False
            )
        repair = min((_usual_duration(failure.rows) for failure in failures), default=0)
        is_failure = is_open or (duration >= repair / 2 and not self.options.failure)
        return group.judged(
            Meaning.FAILURE if is_failure else Meaning.IGNORED, "it comes at random", False
        )

    def _as_the_rest(self, group: Group, groups: Sequence[Group]) -> Group | None:
        """Return the group as sure, if the failures are marked and it can only be the services.

        That it is no failure never suffices in a log: its code or its rhythm must show services.
        """
        labels, code = self.export.columns.labels, group.codes[0]
        is_unticked = code == EMPTY and codes_in(labels[0]) == {EMPTY, "x"}
        if not (is_unticked or (self.options.failure and code != EMPTY)):
            return None
        if self.export.kind == "log" and SAP_CODES.get(code) is not Meaning.SERVICE:
            others = {g.codes[0] for g in groups if not g.why or g.meaning in SERVICES} - {code}
            irregularity = self._irregularity(group)
            is_code = is_unticked or any(map(str.isdigit, code)) or code in ("n", "no", "false")
            has_rhythm = irregularity < UNLIKE_CHANCE or (irregularity == np.inf and is_code)
            is_brief = 0 < _usual_duration(group.rows) < BRIEF / 1.5 * self.minute
            by_words = self._meaning_of_words(group)
            is_other_work = group.meaning is Meaning.RESTART or by_words not in (
                None,
                Meaning.SERVICE,
            )
            if others or is_brief or (is_other_work and not is_unticked) or not has_rhythm:
                return None
        return self._doubted(group.judged(Meaning.SERVICE, "its code or its rhythm", True))

    def _meaning_of_words(self, group: Group) -> Meaning | None:
        """Return what the group's last telling label says, or else what most of its texts say."""
        for label in reversed(group.labels):
            if meaning := BY_TOPIC.get(topic_of(label)):
                return meaning
        topics = Counter(topic_of(row.text) for row in group.rows[:SAMPLE])
        if 2 * sum(topics[topic] for topic in ROUTINE_TOPICS) > topics.total():
            return Meaning.ROUTINE
        return Meaning.FAILURE if 3 * topics["failure"] > topics.total() else None

    def _neighbours(self, group: Group) -> Iterator[list[tuple[Row, Row]]]:
        """Yield for each machine the pairs of successive rows, out of a sample of the export."""
        rows = [row for row in self.export.rows[:SAMPLE] if row.start == row.start]
        asides = self.asides - {group.name}
        for jobs in by_owner(row for row in rows if row.group not in asides).values():
            yield list(pairwise(by_start(jobs)))

    def _irregularity(self, group: Group) -> float:
        """Measure how far the group's jobs stray from a fixed interval, by date or since any job.

        Return infinity if there are too few to tell.
        """
        by_date, by_age, name = list[float](), list[float](), group.name
        for pairs in self._neighbours(group):
            ages = [row.start - before.start for before, row in pairs if row.group == name]
            intervals = np.diff([row.start for _, row in pairs if row.group == name]).tolist()
            for deviations, gaps in ((by_age, ages), (by_date, intervals)):
                if len(gaps) >= 3 and (usual := median(gaps)) > 0:
                    deviations += sorted(abs(gap / usual - 1) for gap in gaps)[1:]
        return min(
            (median(found) for found in (by_date, by_age) if len(found) >= 4), default=np.inf
        )

    def _ends_stops(self, group: Group) -> bool:
        """Tell whether the group's rows alternate with the others, and come soon after them."""
        columns, name = self.export.columns.times, group.name
        if not columns.dated or columns.end or self.export.times.by_day:
            return False
        pairs = [pair for pairs in self._neighbours(group) for pair in pairs]
        before = [b.start - a.start for a, b in pairs if a.group != name and b.group == name]
        after = [b.start - a.start for a, b in pairs if a.group == name and b.group != name]
        alternates = len(after) >= 3 and len(before) + len(after) >= 0.8 * len(pairs)
        return alternates and bool(before) and median(before) < median(after) / 4

    def _split_by_doubts(self, groups: Sequence[Group]) -> Iterator[Group]:
        """Split off the jobs that may renew nothing, or that do not say what they renew."""
        services = [row for group in groups if group.meaning in SERVICES for row in group.rows]
        brief = self._brief_traits([group for group in groups if group.meaning in SERVICES])
        divided = {
            row.machine
            for group in groups
            if group.meaning in JOBS
            for row in group.rows
            if row.component
        }
        itemised = {row.machine for row in services if row.component}
        for group in groups:
            if group.meaning not in JOBS:
                yield group
                continue
            by_trait = defaultdict(list)
            for row in group.rows:
                if group.meaning is Meaning.FAILURE:
                    trait = NO_COMPONENT if not row.component and row.machine in divided else ""
                elif row.text and topic_of(row.text) in ROUTINE_TOPICS:
                    trait = topic_of(row.text)
                else:
                    is_vague = not row.component and row.machine in itemised
                    trait = brief.get(row, NO_COMPONENT if is_vague else "")
                by_trait[trait].append(row)
            for trait, rows in by_trait.items():
                yield self._part(group, trait, rows)

    def _part(self, group: Group, trait: str, rows: list[Row]) -> Group:
        """Return those of a group's rows that have a trait, as a group with its own meaning."""
        part = Group((*group.labels, trait), rows)
        if meaning := self.stated.get(part.codes) or self.stated.get((trait,)):
            return part.judged(meaning, "you said so", True)
        is_whole = len(rows) == len(group.rows)
        if not trait or (is_whole and group.codes in self.stated):
            return Group(group.labels, rows, group.meaning, group.why, group.is_sure)
        meaning = Meaning.FAILURE if group.meaning is Meaning.FAILURE else Meaning.ROUTINE
        why = (
            "it is far briefer than the other services"
            if trait.startswith("up to")
            else f"its rows name {trait}"
        )
        return Group(group.labels if is_whole else part.labels, rows, meaning, why, False)

    def _brief_traits(self, groups: Sequence[Group]) -> dict[Row, str]:
        """Label the services that are far shorter and more frequent than the others on a machine.

        Their group's other jobs of that size get the label too, unless they say that they renew.
        Where the jobs have no durations, their costs stand in.
        """
        services = [row for group in groups for row in group.rows]
        is_timed = any(row.duration for row in services[:SAMPLE])
        unit = "min" if is_timed else "in cost"

        def size(row: Row) -> float:
            return round((row.duration or 0) / self.minute if is_timed else row.cost or 0, 3)

        rounds = set[Row]()
        for jobs in by_owner(filter(size, services[:SAMPLE])).values():
            jobs.sort(key=size)
            count = _size_of_smaller_kind(list(map(size, jobs)))
            if size(jobs[count // 2]) <= BRIEF or not is_timed:
                rounds.update(
                    row for row in jobs[:count] if topic_of(row.text) not in ROUTINE_TOPICS
                )
        traits = {}
        for group in groups:
            names = (codes[-1] for codes in self.stated if codes[:-1] == group.codes)
            limits = [
                int(limit) for limit in re.findall(rf"up to (\d{{1,9}}) {unit}", " ".join(names))
            ]
            limit = max(
                limits or [math.ceil(size(row)) for row in group.rows if row in rounds] or [0]
            )
            for row in group.rows if limit else ():
                if 0 < size(row) <= limit and (row in rounds or topic_of(row.text) != RENEWAL):
                    traits[row] = f"up to {limit} {unit}"
        return traits


def _size_of_smaller_kind(sizes: list[float]) -> int:
    """Count the first of these sorted sizes that are a kind apart and at least half, or return 0.

    The cut is that of Otsu's method, on their logarithms.
    """
    if len(sizes) < 8:
        return 0
    logs = np.log(sizes)
    counts = np.arange(1, len(logs))
    lower = logs.cumsum()[:-1] / counts
    upper = (logs.sum() - lower * counts) / counts[::-1]
    between = counts * counts[::-1] * (upper - lower) ** 2 / len(logs) ** 2
    cut = int(between.argmax())
    is_apart = between[cut] > 0.8 * logs.var() and upper[cut] - lower[cut] > np.log(2.4)
    return cut + 1 if is_apart and 2 * (cut + 1) >= len(logs) > cut + 3 else 0


def _usual_duration(rows: Sequence[Row]) -> float:
    return median([row.duration for row in rows[:SAMPLE] if row.duration] or [0])


def sample_of(rows: Sequence[Row]) -> str:
    """Return the commonest text of the rows, or else the place and machine of the first."""
    texts = Counter(row.text for row in rows[:SAMPLE] if row.text)
    first = f"row {rows[0].number} {rows[0].asset}"
    return " ".join((texts.most_common(1)[0][0] if texts else first).split())[:40]


def question_about(groups: Sequence[Group], exports: Sequence[Export]) -> Question:
    """Return the one question that shows these groups, and asks whether the proposals are right."""
    merged: dict[tuple[str, ...], Group] = {}
    for group in groups:
        empty = Group(group.labels, [], group.meaning, group.why)
        merged.setdefault(group.codes, empty).rows.extend(group.rows)
    shown = sorted(merged.values(), key=lambda group: -len(group.rows))[:MOST_SHOWN]
    table = [["rows", "group", "proposed", "because", "for example"]]
    table += [[f"{len(g.rows):,}", g.name[:60], g.meaning, g.why, sample_of(g.rows)] for g in shown]
    widths = [max(map(len, cells)) for cells in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
    entries = [f"{group.key}:{group.meaning.name.lower()}" for group in shown]
    typed = f"[{','.join(entries)}]" if len(entries) > 1 else entries[0]
    if len(merged) > MOST_SHOWN:
        lines.append(
            f'and {len(merged) - MOST_SHOWN:,} more, which "codes={ANY_OTHER}:MEANING" settles'
        )
    lines.append(
        "To change one, write failure, service, overhaul, routine, stop, running, restart or "
        "ignored for it."
    )
    choices = [Answer({"codes": typed}, "yes")]
    labels = exports[0].columns.labels
    codes = sorted(codes_in(labels[0])) if labels and not exports[0].options.failure else []
    if len(codes) == 2:
        choices += [Answer({"failure": code}, f"only {code} is a failure") for code in codes]
    titles = " and ".join(repr(column.name[:60]) for column in labels)
    opening = (
        f"{groups[0].rows[0].source}: do these groups{' of ' * bool(titles)}{titles} mean what "
        "is proposed?"
    )
    return Question("\n    ".join([opening, *lines]), choices)
