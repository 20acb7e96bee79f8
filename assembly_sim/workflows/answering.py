"""Reading an export with the user's answers: saved, typed, or given when asked."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from assembly_sim.calibration.logs.answers import answers_text, keys_of, read_answers, with_keys
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.calibration.logs.readings import Readings
from assembly_sim.calibration.logs.row import Export
from assembly_sim.io.output import unused_path, write_text
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.tables.questions import Answer, Question, Unanswered
from assembly_sim.io.tables.reading import uncollected
from assembly_sim.support.screen import say

Read = TypeVar("Read", Export, Readings)
Asker = Callable[[Sequence[Question], LogOptions, bool], LogOptions | None]
"""Given the open questions, the options and whether it has asked before, it returns the options
with an answer to the first question, or None if there is none."""


class LogSettings(LogOptions):
    """The keys that `fit` and `schedule` share."""

    answers: str | None = None

    @property
    def saved(self) -> LogOptions:
        return read_answers(Path(self.answers).expanduser()) if self.answers else LogOptions()

    def with_saved(self) -> LogOptions:
        """What is typed goes first."""
        return with_keys(self.saved, keys_of(self))


def answered(
    read: Callable[[LogOptions], Read],
    settings: LogSettings,
    folder: RunFolder,
    ask: Asker | None,
) -> tuple[Read, list[str]]:
    """What `read` gives once nothing is left to ask, and a note of where the answers are saved.

    Raises `Unanswered` if a question gets no answer.
    """
    saved, options, given = settings.saved, settings.with_saved(), False
    while True:
        try:
            with uncollected():
                result = read(options)
            break
        except Unanswered as error:
            can_answer = error.questions and all(one.choices for one in error.questions)
            more = ask(error.questions, options, given) if ask and can_answer else None
            if more is None:
                say(*_save(options, saved, folder) * given, error=True)
                raise
            options, given = more, True  # an answer may settle other questions too
    return result, _save(with_keys(options, result.settled), saved, folder)


def _save(options: LogOptions, before: LogOptions, folder: RunFolder) -> list[str]:
    if options == before or not (text := answers_text(options)):
        return []
    write_text(path := unused_path(folder / "answers.yaml", text), text)
    return [f"To read the next export in the same way, add {Answer({'answers': os.fspath(path)})}"]
