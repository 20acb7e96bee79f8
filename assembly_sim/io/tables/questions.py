"""What a table leaves open, and the keys that settle it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from assembly_sim.support.errors import InputError
from assembly_sim.support.screen import argument
from assembly_sim.support.settings import refusal


class Answer(NamedTuple):
    keys: Mapping[str, str]
    """As typed on the command line."""
    meaning: str = ""
    """Empty where the keys say it."""

    @property
    def typed(self) -> str:
        return " ".join(argument(key, value) for key, value in self.keys.items())

    def __str__(self) -> str:
        return f"{self.meaning}: {self.typed}" if self.meaning else self.typed


class Question(NamedTuple):
    text: str
    """It names the file and the place, and shows some cells."""
    choices: Sequence[Answer] = ()

    def __str__(self) -> str:
        if any(one.meaning for one in self.choices):
            return "\n    ".join([self.text, *map(str, self.choices)])
        return "\n    ".join(filter(None, (self.text, " or ".join(map(str, self.choices)))))


class Unanswered(InputError):
    """All the questions about one table or several, and any wrong cells."""

    def __init__(self, questions: Iterable[Question] = (), problems: Sequence[str] = ()) -> None:
        self.questions, self.problems = list(questions), problems
        text = str(refusal([*map(str, self.questions), *problems]))
        asked = sum(bool(one.choices) for one in self.questions)
        if asked > 1 and not problems:
            text = text.replace("problems", "questions", 1)
        if asked:
            text += f"\nAdd {'the answer' if asked == 1 else 'an answer to each'} to the command."
        super().__init__(text)
