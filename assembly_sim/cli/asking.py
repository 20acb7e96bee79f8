"""Put the questions about an exported log to the user at the terminal."""

import shlex
import sys
from collections.abc import Sequence

from assembly_sim.calibration.logs.options import LogOptions, with_keys
from assembly_sim.io.tables.questions import Question
from assembly_sim.support.errors import InputError
from assembly_sim.support.screen import say


def ask_at_terminal(
    questions: Sequence[Question], options: LogOptions, has_asked: bool
) -> LogOptions | None:
    """Ask the first question, and return the options with the user's answer added.

    Return None if there is no terminal or no answer. Several questions are all listed first,
    unless `has_asked` says that one was put before.
    """
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return None
    if not has_asked and len(questions) > 1:
        overview = [f"  {question.text.splitlines()[0]}" for question in questions]
        say(f"{len(questions)} questions:", *overview, error=True)
    question = questions[0]
    choices = {str(number): choice for number, choice in enumerate(question.choices, 1)}
    menu = [f"  {number}. {choice}" for number, choice in choices.items()]
    say("", question.text, *menu, error=True)
    while True:
        print(
            "Type a number or KEY=VALUE, or nothing to stop: ", end="", file=sys.stderr, flush=True
        )
        if not (reply := sys.stdin.readline().strip()):
            return None
        try:
            keys = choices[reply].keys if reply in choices else _parse_key_values(reply)
            return with_keys(options, keys)
        except InputError as error:
            say(error, error=True)


def _parse_key_values(reply: str) -> dict[str, str]:
    """Parse a reply of one or more KEY=VALUE pairs, or raise an InputError."""
    try:
        parts = shlex.split(reply) if '"' in reply or reply.count("=") > 1 else [reply]
        return dict(part.split("=", 1) for part in parts)
    except ValueError:
        raise InputError("That is no number of a choice, and no KEY=VALUE.") from None
