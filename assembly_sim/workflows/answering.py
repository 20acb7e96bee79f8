"""Read an export with the user's answers: saved, typed, or given when asked."""

import os
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from assembly_sim.calibration.logs.history import History
from assembly_sim.calibration.logs.history_file import history_text
from assembly_sim.calibration.logs.options import (
    LogOptions,
    Paths,
    Purpose,
    answers_text,
    keys_of,
    read_answers,
    with_keys,
)
from assembly_sim.calibration.logs.reader import Unconfirmed, read_history
from assembly_sim.calibration.logs.readings import Readings
from assembly_sim.io.output import unused_path, write_text
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.tables.questions import Answer, Question, Unanswered
from assembly_sim.io.tables.reading import without_garbage_collection
from assembly_sim.model.spec import Line
from assembly_sim.support.screen import say

Read = TypeVar("Read", History, Readings)
Asker = Callable[[Sequence[Question], LogOptions, bool], LogOptions | None]
"""An Asker takes the open questions, the options and whether it has asked before. It returns the
options with an answer to the first question, or None if there is none."""


class LogSettings(LogOptions):
    """LogSettings holds the keys for reading an export, which `fit` and `schedule` share."""

    log: Paths
    planned: Paths = ()
    answers: str | None = None

    @property
    def saved(self) -> LogOptions:
        """The options in the answers file, if one is named."""
        return read_answers(Path(self.answers).expanduser()) if self.answers else LogOptions()

    def with_saved(self) -> LogOptions:
        """Return the answers file's options, overridden by those that were typed."""
        return with_keys(self.saved, keys_of(self))


def history_of(
    settings: LogSettings,
    folder: RunFolder,
    ask: Asker | None,
    line: Line | None,
    list_from: datetime | None = None,
    has_last_day: bool = False,
) -> History:
    """Read the settings' exports, and write the history and any new answers into `folder`.

    If only groups or rows are left to confirm, the history is written as proposed before
    `Unanswered` is raised, so that the user may correct it instead of answering.
    """
    purpose = Purpose(line, list_from, has_last_day)

    def read(options: LogOptions) -> History:
        return read_history(settings.log, options, settings.planned, purpose)

    try:
        history, saved = answered(read, settings, folder, ask)
    except Unconfirmed as error:
        as_log = Answer({"log": os.fspath(_save_history(error.history, settings, folder))})
        error.args = (
            f"{error}\nOr correct the history, which has what is proposed, and give {as_log}",
        )
        raise
    path = _save_history(history, settings, folder)
    history.notes += [
        f"How each row was read is in {path}. Correct it, and give it as the log.",
        *saved,
    ]
    return history


def _save_history(history: History, settings: LogSettings, folder: RunFolder) -> Path:
    """Write history.csv, under a numbered name if the user has changed that file or gave it."""
    path, text = folder / "history.csv", history_text(history)
    is_input = path.resolve() in {log.resolve() for log in (*settings.log, *settings.planned)}
    if is_input or not folder.owns(path):
        path = unused_path(path, text)
        if path.is_file():  # writing the same bytes again would make the user's file ours
            return path
    write_text(path, text)
    return path


def answered(
    read: Callable[[LogOptions], Read],
    settings: LogSettings,
    folder: RunFolder,
    ask: Asker | None,
) -> tuple[Read, list[str]]:
    """Call `read` until nothing is left to ask. Return its result, and any note of saved answers.

    New answers are saved in a file in `folder`. If a question gets no answer, those given so far
    are saved, and `Unanswered` is raised.
    """
    saved = settings.saved
    options = settings.with_saved()
    has_asked = False
    while True:
        try:
            with without_garbage_collection():
                result = read(options)
            break
        except Unanswered as error:
            can_answer = error.questions and all(question.choices for question in error.questions)
            with_answer = ask(error.questions, options, has_asked) if ask and can_answer else None
            if with_answer is None:
                if has_asked and (notes := _save_answers(options, saved, folder)):
                    say(*notes, error=True)
                raise
            options = with_answer  # reading again may settle other questions too
            has_asked = True
    return result, _save_answers(with_keys(options, result.settled), saved, folder)


def _save_answers(options: LogOptions, before: LogOptions, folder: RunFolder) -> list[str]:
    """Write an answers file if the options are new, and return a note on how to use it, if so."""
    if options == before or not (text := answers_text(options)):
        return []
    path = unused_path(folder / "answers.yaml", text)
    write_text(path, text)
    return [f"To read the next export in the same way, add {Answer({'answers': os.fspath(path)})}"]
