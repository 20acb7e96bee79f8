"""Which work orders were done. One that was not renews nothing, and is skipped."""

import re
from typing import Literal

from assembly_sim.calibration.logs.events import EMPTY, MOST_CODES, failures_in
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.io.tables.dates import looks_like_dates
from assembly_sim.io.tables.questions import Answer, Question
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import MOST_LISTED, Column
from assembly_sim.io.tables.titles import mentions, words

Status = Literal["cancelled", "done", "not done"]
STATUSES: dict[Status, str] = {
    "cancelled": "can, cancelled, canceled, rejected, deleted, void, duplicate, storniert",
    "done": "done, complete, completed, finished, closed, close, comp, histedit, confirmed, "
    "executed, performed, resolved, technically completed, erledigt, abgeschlossen",
    "not done": "open, new, created, requested, approved, released, planned, scheduled, assigned, "
    "due, overdue, pending, waiting, on hold, deferred, postponed, skipped, missed, in progress, "
    "started, not started, not done, not completed, incomplete, draft, backlog, wappr, appr, wsch, "
    "wmatl, wpcond, inprg, offen, geplant, überfällig, in arbeit",
}
SAP_STATUSES: dict[Status, str] = {
    "cancelled": "dlfl, dlt, ncmp, lövm",
    "done": "teco, clsd, cnf, noco, tabg, abgs, rück, mmab",
    "not done": "crtd, rel, pcnf, osno, nopr, erof, frei, trüc, mofn, miar",
}
"""SAP lists several at once, as in `REL CNF PRC`. The first of these kinds that it has counts."""
_MEANINGS = {word: status for status, text in STATUSES.items() for word in text.split(", ")}
ORDER_STATUS = "the order's status"
_ALSO_EVENTS = ("planned", "scheduled")


def status_columns(roles: Roles, options: LogOptions) -> list[Column]:
    """Those that were named or, whatever their title, plainly hold the statuses of orders."""
    if "status" in roles.named:
        return roles.named["status"]
    found = []
    for column in roles.free:
        if len(set(column.cells[:1000])) > 2 * MOST_CODES:  # which spares most columns the rest
            continue
        if len(cells := set(column.cells) - {""}) > 2 * MOST_CODES:
            continue
        known = [_status(cell, options) for cell in cells if words(cell) not in _ALSO_EVENTS]
        is_titled = mentions(column.title, ("status",))
        is_status = (
            any(known) if is_titled else "done" in known and 2 * known.count(None) <= len(known)
        )
        if is_status and not failures_in(column, options):
            found.append(column)
    return found


def doubtful_columns(roles: Roles) -> list[Column]:
    """Those left over that are titled as a status."""
    titled = [one for one in roles.free if mentions(one.title, ("status",)) and any(one.cells)]
    titled = [one for one in titled if not looks_like_dates(one)]
    return [] if "status" in roles.named else titled


def skip_undone(roles: Roles, column: Column, options: LogOptions) -> None:
    """A status that is not understood becomes one of the table's questions."""
    table, meanings = roles.table, {cell: _status(cell, options) for cell in set(column.cells)}
    unknown = {words(cell) or EMPTY: cell for cell in sorted(meanings) if not meanings[cell]}
    for number, (word, cell) in enumerate(list(unknown.items())[:MOST_LISTED]):
        choices = [Answer({"done": word}, "yes"), Answer({"not_done": word}, "no")]
        choices += [roles.choice("ignore", column, "the column does not tell")] * (number == 0)
        place, status = table.place(column.cells.index(cell)), cell[:60] or EMPTY
        text = f"{place}: was a job done whose status is {status!r} in {column.shown}?"
        table.questions.append(Question(text, choices))
    roles.use(column, ORDER_STATUS)
    for reason in ("cancelled", "not done"):
        table.skip((i for i, cell in enumerate(column.cells) if meanings[cell] == reason), reason)


def _status(cell: str, options: LogOptions) -> Status | None:
    text = words(cell) or EMPTY
    if text in map(words, options.not_done):
        return "not done"
    if text in map(words, options.done):
        return "done"
    if re.fullmatch(r"\w{3,4}( \w{3,4})*", text):
        for status, codes in SAP_STATUSES.items():
            if set(text.split()) & set(codes.split(", ")):
                return status
    return _MEANINGS.get(text)
