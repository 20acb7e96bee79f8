"""Questions say what a table leaves open, and answers hold the keys that settle it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from assembly_sim.support.errors import InputError
from assembly_sim.support.screen import argument
from assembly_sim.support.settings import refusal


class Answer(NamedTuple):
    """An Answer is one way to settle a question, by adding keys to the command."""

    keys: Mapping[str, str]
    """The keys and their values, as they are typed on the command line."""
    meaning: str = ""
    """What choosing this answer means; empty where the keys say it."""

    @property
    def typed(self) -> str:
        """The keys as command-line arguments, quoted where they need it."""
        return " ".join(argument(key, value) for key, value in self.keys.items())

    def __str__(self) -> str:
        return f"{self.meaning}: {self.typed}" if self.meaning else self.typed


class Question(NamedTuple):
    """A Question is something that a table leaves open, with the answers to choose from."""

    text: str
    """The question, which names the file and the place, and shows some cells."""
    choices: Sequence[Answer] = ()

    def __str__(self) -> str:
        if any(choice.meaning for choice in self.choices):
            return "\n    ".join([self.text, *map(str, self.choices)])
        alternatives = " or ".join(map(str, self.choices))
        return "\n    ".join(filter(None, (self.text, alternatives)))


class Unanswered(InputError):
    """This error lists all the questions about one table or several, and any wrong cells."""

    def __init__(self, questions: Iterable[Question] = (), problems: Sequence[str] = ()) -> None:
        self.questions = list(questions)
        self.problems = problems
        text = str(refusal([*map(str, self.questions), *problems]))
        answerable = sum(bool(question.choices) for question in self.questions)
        if answerable > 1 and not problems:
            text = text.replace("problems", "questions", 1)
        if answerable:
            what = "the answer" if answerable == 1 else "an answer to each"
            text += f"\nAdd {what} to the command."
        super().__init__(text)
