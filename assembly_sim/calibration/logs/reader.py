"""Read one export or several into a history.

1. Find each table's columns, and turn its rows into `Row`s.
2. Settle the names of the machines and components.
3. Group the rows by their kind of work, and give each group a meaning.
4. Make one job of the rows that tell of the same one.
5. Check the history for slips, and against the line.

Each step notes its questions and goes on with a guess, so that all the questions come at once.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from assembly_sim.calibration.logs.export import Export
from assembly_sim.calibration.logs.groups import Grouping, question_about
from assembly_sim.calibration.logs.history import History, Meaning, Row, by_owner, by_start, counted
from assembly_sim.calibration.logs.history_file import history_in, is_history
from assembly_sim.calibration.logs.naming import Naming
from assembly_sim.calibration.logs.options import LogOptions, Purpose
from assembly_sim.calibration.logs.repeats import Repeats, end_stops_at_restarts, merge_overlaps
from assembly_sim.calibration.logs.slips import Slips
from assembly_sim.calibration.logs.stops import mark_open_orders, mark_short_stops
from assembly_sim.calibration.logs.unused_columns import UnusedColumns
from assembly_sim.io.tables.questions import Answer, Question, Unanswered
from assembly_sim.io.tables.reading import read_table
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import Table, abridged_list
from assembly_sim.io.tables.titles import is_titled
from assembly_sim.support.errors import InputError

WANTED = "a column of times or dates, such as `time`"
ANY_PURPOSE = Purpose()
_ROWS = {Meaning.OVERHAUL: "An overhaul", Meaning.RUNNING: "A life that goes on"}


class Unconfirmed(Unanswered):
    """This error asks only about rows and groups, so it also has the history as proposed."""

    def __init__(self, questions: Sequence[Question], history: History) -> None:
        super().__init__(questions)
        self.history = history


def read_history(
    logs: Sequence[Path],
    options: LogOptions,
    planned: Sequence[Path] = (),
    purpose: Purpose = ANY_PURPOSE,
) -> History:
    """Read exports, or histories that were written before. The `planned` files hold services.

    Raise InputError, or `Unanswered` with the questions about all the files.
    """
    options = options.in_zone_of(purpose.line)
    if purpose.list_from:
        options = options.model_copy(update={"kind": "log"})
    tables = [
        read_table(path, options.columns.score, WANTED, headless=True) for path in (*logs, *planned)
    ]
    usual = [Meaning.FAILURE if planned else None] * len(logs) + [Meaning.SERVICE] * len(planned)
    history, questions = None, list[Question]()
    try:
        files = list(_read_tables(tables, usual, options, purpose))
        history, questions = _history_of(files, options, purpose)
    except InputError:
        if not any(table.questions for table in tables):  # else it may follow from a guess
            raise
    about_tables = [question for table in tables for question in table.questions]
    if about_tables or history is None:
        raise Unanswered(about_tables + questions)
    if questions:
        raise Unconfirmed(questions, history)
    if not (counted(history.rows) or purpose.list_from):
        raise InputError(
            f"{abridged_list(logs)}: has no failure or service. Check failure=CODE. "
            f"{' '.join(history.notes)}"
        )
    return history


def _read_tables(
    tables: Sequence[Table], usual: Sequence[Meaning | None], options: LogOptions, purpose: Purpose
) -> Iterator[Export | History]:
    """Yield each table's rows, in the kind and unit of the first. Raise InputError for a misfit."""
    unit = (
        "min"
        if purpose.list_from
        else options.time_unit or (purpose.line.time_unit if purpose.line else None)
    )
    roles = {
        id(t): Roles(t, options.columns, strict=len(tables) == 1)
        for t in tables
        if not is_history(t)
    }
    for title in set.intersection(*(found.missing for found in roles.values())) if roles else ():
        raise InputError(
            f"{abridged_list([t.source for t in tables])}: none has a column {title!r}. Correct "
            "columns.*"
        )
    shapes = set()
    for table, meaning in zip(tables, usual, strict=True):
        file: Export | History
        if id(table) in roles:
            file = Export(roles[id(table)], options, purpose, unit, meaning)
        else:
            file = history_in(table, options, unit, purpose.is_local)
        if purpose.list_from and not file.dated:
            raise InputError(f"{table.source}: has no dates. Name them: columns.time=TITLE")
        options, unit = options.model_copy(update={"kind": file.kind}), file.time_unit
        shapes.add((file.kind, file.dated, unit, any(row.machine for row in file.rows)))
        if len(shapes) > 1:
            raise InputError(
                f"{table.source}: does not match {tables[0].source}. Give each the same kind of "
                "time, with its unit, and a column of machines in both or in neither"
            )
        yield file


def _history_of(
    files: Sequence[Export | History], options: LogOptions, purpose: Purpose
) -> tuple[History, list[Question]]:
    """Return the history of the files, and the questions about its groups and its rows."""
    exports = [file for file in files if isinstance(file, Export)]
    naming = Naming([row for file in files for row in file.rows], options, purpose.line)
    unsure = [group for export in exports for group in Grouping(export).apply()]
    questions = [question_about(unsure, exports)] if unsure else []
    for export in exports:
        component = export.columns.component
        names_modes = bool(
            component and is_titled(component.title, "failure mode", "reason", "event")
        )
        naming.name_the_rest(export.rows, names_modes)
        export.check_rows()
        UnusedColumns(export).ask()
        _check_that_rows_are_told_apart(export, is_alone=len(files) == 1)
    first = files[0]
    history = History(
        first.kind, first.dated, first.time_unit, [row for file in files for row in file.rows]
    )
    history.machine_lists = naming.lists
    questions += naming.questions()
    if history.kind == "log":
        if len(files) > 1:  # a history goes first, since it may be corrected, and then the latest
            ranked = sorted(
                files, key=lambda file: (isinstance(file, Export), -_last_start(file.rows))
            )
            merge_overlaps([file.rows for file in ranked], history.minute)
        end_stops_at_restarts(history.rows)
        fresh = [row for export in exports for row in export.rows]
        mark_open_orders(history, fresh, purpose)
        questions += Slips(history, options, purpose).settle()
        owners = [by_start(rows) for rows in by_owner(counted(fresh)).values()]
        questions += Repeats(history, owners, options).settle()
        mark_short_stops(history, fresh, options.short_stop, purpose)
    if naming.names:
        try:
            naming.names.claims(
                history.by_single_machines(), history.kind != "log", not purpose.list_from
            )
        except Unanswered as error:
            questions += error.questions
    _give_account(history, files)
    return history, questions


def _last_start(rows: Sequence[Row]) -> float:
    return max((row.start for row in counted(rows)), default=0)


def _check_that_rows_are_told_apart(export: Export, is_alone: bool) -> None:
    """Warn if no column tells what the rows are. Among several files, ask."""
    if export.columns.labels or export.usual:
        return
    if is_alone:
        export.table.warnings.append(
            "No column tells failures from other events, so every row counts as a failure. "
            "If one does, name it with your code: columns.failed=TITLE failure=CODE."
        )
    else:
        export.table.ask(
            "no column tells what its rows are. Give a file of preventive jobs as planned=FILE, or",
            Answer({"columns.failed": "none"}, "all files hold only failures"),
        )


def _give_account(history: History, files: Sequence[Export | History]) -> None:
    """Begin the history's notes with the columns that were used, and what became of the rows."""
    notes = []
    for file in files:
        notes += file.notes if isinstance(file, History) else file.table.account()
    tables = [file.table for file in files if isinstance(file, Export)]
    history.warnings[:0] = [warning for table in tables for warning in table.warnings]
    for key, value in tables[0].settled.items() if tables else ():
        if all(table.settled.get(key) == value for table in tables):
            history.settled[key] = value
    skipped, groups = defaultdict(list), defaultdict[Meaning, set[str]](set)
    for row in history.rows:
        if row.meaning is Meaning.IGNORED:
            skipped[row.why.partition(":")[0] or row.meaning].append(row.number)
        elif row.is_open and not row.is_down:
            skipped["not done"].append(row.number)
        else:
            groups[row.meaning].add(row.group)
    if skipped:
        reasons = (
            f"{reason} (row {abridged_list(numbers)})"
            for reason, numbers in list(skipped.items())[:12]
        )
        notes.append(f"Rows skipped: {'; '.join(reasons)}.")
    count = len(history.rows) - sum(map(len, skipped.values()))
    notes.append(
        f"Read {count:,} rows as {'a maintenance log' if history.kind == 'log' else history.kind}."
    )
    for meaning in (meaning for meaning in Meaning if any(groups[meaning])):
        what = _ROWS.get(meaning, f"A {meaning}")
        notes.append(f"{what} is a row with: {abridged_list(sorted(groups[meaning]))}.")
    history.notes[:0] = notes
