"""Read one export or several into a history.

1. Find each table's columns, and turn its rows into `Row`s.
2. Settle the names of the machines and components.
3. Group the rows by their kind of work, and give each group a meaning.
4. Check the rows for slips, and make one job of those that tell of the same one.

Each step notes its questions and goes on with a guess, so that all the questions come at once.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from assembly_sim.calibration.logs import repeats, stops
from assembly_sim.calibration.logs.export import Export
from assembly_sim.calibration.logs.groups import Grouping, question_about
from assembly_sim.calibration.logs.history import History, Meaning, counted
from assembly_sim.calibration.logs.history_file import history_in, is_history
from assembly_sim.calibration.logs.naming import Naming
from assembly_sim.calibration.logs.options import LogOptions, Purpose
from assembly_sim.calibration.logs.slips import Slips
from assembly_sim.calibration.logs.unused_columns import ask_about_unused_columns
from assembly_sim.io.tables.questions import Answer, Question, Unanswered
from assembly_sim.io.tables.reading import read_table
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import MOST_LISTED, Table, abridged_list
from assembly_sim.support.errors import InputError

WANTED = "a column of times or dates, such as `time`"
ANY_PURPOSE = Purpose()
_SUBJECTS = {Meaning.OVERHAUL: "An overhaul", Meaning.RUNNING: "A life that goes on"}
File = Export | History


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
    score = options.columns.score
    tables = [read_table(path, score, WANTED, headless=True) for path in (*logs, *planned)]
    usual = [Meaning.FAILURE if planned else None] * len(logs) + [Meaning.SERVICE] * len(planned)
    try:
        files = list(_read_tables(tables, usual, options, purpose))
        history, questions = _history_of(files, options, purpose)
    except InputError as error:
        if about_tables := [question for table in tables for question in table.questions]:
            raise Unanswered(about_tables) from error  # whatever is wrong may follow from a guess
        raise
    if about_tables := [question for table in tables for question in table.questions]:
        raise Unanswered(about_tables + questions)
    history.notes[:0] = _account(history, files)
    if questions:
        raise Unconfirmed(questions, history)
    if not (purpose.list_from or counted(history.rows)):
        raise InputError(
            f"{abridged_list(logs)}: has no failure or service. {' '.join(history.notes)}"
        )
    return history


def _read_tables(
    tables: Sequence[Table], usual: Sequence[Meaning | None], options: LogOptions, purpose: Purpose
) -> Iterator[File]:
    """Yield each table's rows, in the kind and unit of the first. Raise InputError for a misfit."""
    shapes, missing = set(), []
    for table, meaning in zip(tables, usual, strict=True):
        table.skip_total()
        if is_history(table):
            file: File = history_in(table, options, purpose)
        else:
            roles = Roles(table, options.columns, strict=len(tables) == 1)
            missing.append(roles.missing)
            file = Export(roles, options, purpose, meaning)
        if purpose.list_from and not file.dated:
            raise InputError(f"{table.source}: has no dates. Name them: columns.time=TITLE")
        options = options.model_copy(update={"kind": file.kind})
        purpose = purpose._replace(unit=file.time_unit)
        shapes.add((file.kind, file.dated, file.time_unit, any(row.machine for row in file.rows)))
        if len(shapes) > 1:
            raise InputError(
                f"{table.source}: does not match {tables[0].source}. Give each the same kind of "
                "time, with its unit, and a column of machines in both or in neither"
            )
        yield file
    for title in set.intersection(*missing or [set()]):
        raise InputError(f"{tables[0].source}: no file has a column {title!r}. Correct columns.*")


def _history_of(
    files: Sequence[File], options: LogOptions, purpose: Purpose
) -> tuple[History, list[Question]]:
    """Return the history of the files, and the questions about its groups and its rows."""
    exports = [file for file in files if isinstance(file, Export)]
    first, rows = files[0], [row for file in files for row in file.rows]
    naming = Naming(rows, options, purpose.line)
    history = History(first.kind, first.dated, first.time_unit, rows, machine_lists=naming.lists)
    unsure = [group for export in exports for group in Grouping(export, naming.divided).apply()]
    questions = [question_about(unsure, exports[0])] if unsure else []
    for export in exports:
        naming.name_the_rest(export.rows, export.columns.has_failure_modes)
        export.check_rows()
        ask_about_unused_columns(export)
        _check_for_events(export, is_alone=len(files) == 1)
        history.warnings += export.table.warnings
    history.rows = [row for file in files for row in file.rows]  # a life table has gained some
    settled = [set(export.table.settled.items()) for export in exports]
    history.settled = dict(set.intersection(*settled or [set()]))
    if history.kind == "log":
        fresh = [row for export in exports for row in export.rows]
        histories = [file.rows for file in files if isinstance(file, History)]
        repeats.merge_overlaps(histories, [export.rows for export in exports], history.minute)
        repeats.end_stops_at_restarts(history.rows)
        stops.mark_open_orders(history, fresh, purpose)
        sources = {export.table.source for export in exports}
        questions += Slips(history, options, purpose, sources).settle()
        questions += repeats.Repeats(history, options).settle(counted(fresh))
        stops.mark_short_stops(history, fresh, options.short_stop, purpose)
    questions += naming.questions(history, may_divide=not purpose.list_from)
    return history, questions


def _check_for_events(export: Export, is_alone: bool) -> None:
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


def _account(history: History, files: Sequence[File]) -> Iterator[str]:
    """Yield sentences on the columns that were used, and on what became of the rows."""
    for file in files:
        yield from file.notes if isinstance(file, History) else file.table.account()
    skipped, groups = defaultdict(list), defaultdict[Meaning, set[str]](set)
    open_orders = []
    for row in history.rows:
        if row.meaning is Meaning.IGNORED:
            skipped[row.why.partition(":")[0] or row.meaning].append(row.number)
        elif row.is_open and not row.is_down:
            open_orders.append(row.number)
        else:
            groups[row.meaning].add(row.group)
    if reasons := [f"{why} (row {abridged_list(numbers)})" for why, numbers in skipped.items()]:
        yield f"Rows skipped: {'; '.join(reasons[:MOST_LISTED])}."
    if open_orders:
        yield f"Orders that are not done, and so renew nothing: row {abridged_list(open_orders)}."
    count = len(history.rows) - len(open_orders) - sum(map(len, skipped.values()))
    kind = "a maintenance log" if history.kind == "log" else history.kind
    yield f"Read {count:,} rows as {kind}."
    for meaning in (meaning for meaning in Meaning if any(groups[meaning])):
        subject = _SUBJECTS.get(meaning, f"A {meaning}")
        yield f"{subject} is a row with: {abridged_list(sorted(groups[meaning]))}."
