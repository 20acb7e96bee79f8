"""One export or several, as rows in one unit of time."""

from collections.abc import Sequence
from pathlib import Path

from assembly_sim.calibration.logs.events import Event
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.calibration.logs.reader import Purpose, Reader
from assembly_sim.calibration.logs.row import Export, Row, usual_spellings
from assembly_sim.io.tables.questions import Question, Unanswered
from assembly_sim.io.tables.reading import read_table
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import abridged_list
from assembly_sim.support.errors import InputError

WANTED = "a column of times or dates, such as `time`"
ANY_PURPOSE = Purpose()


def read_exports(
    logs: Sequence[Path],
    options: LogOptions,
    planned: Sequence[Path] = (),
    purpose: Purpose = ANY_PURPOSE,
) -> Export:
    """Every row of a `planned` file is a preventive job, unless a column says otherwise.

    Raises InputError, or `Unanswered` with the questions about all of the files.
    """
    paths, exports = [*logs, *planned], list[Export]()
    tables = [read_table(path, options.columns.score, WANTED, headless=True) for path in paths]
    roles = [Roles(table, options.columns, strict=len(paths) == 1) for table in tables]
    for title in set.intersection(*(one.missing for one in roles)):
        raise InputError(f"{abridged_list(paths)}: none has a column {title!r}. Correct columns.*")
    questions: list[Question] = []
    for number, one in enumerate(roles):
        usual = Event.SERVICE if number >= len(logs) else Event.FAILURE if planned else None
        try:
            exports.append(Reader(one, options, purpose, usual, len(logs) > 1).read())
        except Unanswered as error:
            if not error.questions:
                raise
            questions += error.questions
            continue
        first, last = exports[0], exports[-1]
        options = options.model_copy(update={"kind": first.kind})
        purpose = purpose._replace(unit=first.time_unit)
        shapes = {(e.dated, bool(e.rows[0].station), bool(e.rows[0].component)) for e in exports}
        if len(shapes) > 1 or last.time_unit != first.time_unit:
            raise InputError(
                f"{paths[number]}: does not match {paths[0]}. Give each the same kind of time, "
                "with its unit, and a station and a component in both or in neither"
            )
    if questions:
        raise Unanswered(questions)
    whole = exports[0]
    for other in exports[1:]:
        whole.rows += other.rows
        whole.undone += other.undone
        whole.notes += other.notes
        whole.warnings += other.warnings
        whole.settled = {k: one for k, one in whole.settled.items() if other.settled.get(k) == one}
    if exports[1:]:
        names = usual_spellings(name for row in whole.rows for name in row[:2])
        whole.rows = [Row(names[row[0]], names[row[1]], *row[2:]) for row in whole.rows]
    return whole
