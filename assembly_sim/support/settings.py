"""Plain data to typed objects, with errors that name the key and the remedy."""

import math
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from assembly_sim.support.errors import InputError, suggestion

Location = tuple[str | int, ...]
Checked = TypeVar("Checked", bound=BaseModel)

MOST_SHOWN = 30
"""The most problems that one error lists."""
# Tags of the unions in the spec. Pydantic puts them in an error's location; users never wrote them.
ONE = "<one>"
BY_MODEL = "<by model>"

_EXPECTED = {
    "float_parsing": "must be a number, such as 2.5",
    "float_type": "must be a number",
    "int_parsing": "must be a whole number",
    "int_from_float": "must be a whole number",
    "int_type": "must be a whole number",
    "finite_number": "must be a finite number",
    "string_type": "must be text",
    "string_too_short": "must not be empty",
    "tuple_type": "must be a list, such as [a, b]",
    "dict_type": "must be a mapping, such as {{key: value}}",
    "model_type": "must be a mapping, such as {{key: value}}",
    "greater_than": "must be more than {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than_equal": "must be at most {le:,g}",
}


class Settings(BaseModel):
    """Settings are validated input: frozen, with no unknown keys and no NaN or infinity."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, serialize_by_alias=True
    )


class Problem(NamedTuple):
    """A Problem says what is wrong with the value at `location`, and the remedy."""

    location: Location
    text: str


def validated(schema: type[Checked], data: Mapping[str, Any]) -> Checked:
    """Return `data` as a `schema`, or raise one InputError naming every wrong or unknown key."""
    problems = list(_non_finite_problems(data, ()))
    try:
        checked = schema.model_validate(data, extra="forbid")
    except ValidationError as error:
        problems = explain(error, schema)
    if problems:
        raise refusal(f"{dotted(at)}: {text}" if at else text for at, text in problems)
    return checked


def refusal(messages: Iterable[str]) -> InputError:
    """Return one InputError that lists each distinct message on a line of its own."""
    distinct = list(dict.fromkeys(messages))
    if len(distinct) == 1:
        return InputError(distinct[0])
    shown = distinct[:MOST_SHOWN]
    if len(distinct) > MOST_SHOWN:
        shown.append(f"... and {len(distinct) - MOST_SHOWN:,} more")
    return InputError("\n  ".join([f"{len(distinct):,} problems", *shown]))


def explain(error: ValidationError, schema: type[BaseModel]) -> list[Problem]:
    """Return pydantic's findings as problems in plain words."""
    problems = []
    for index, detail in enumerate(error.errors(include_url=False)):
        location = tuple(part for part in detail["loc"] if part not in (ONE, BY_MODEL, "[key]"))
        if detail["type"] != "extra_forbidden":
            text = _wrong_value_text(detail)
        elif str(location[-1]).isdigit() and detail["input"] is None:
            text = "a comma split a number here. Write decimals with a point, as in 2.5"
        else:
            known = _keys_at(schema, location[:-1]) if index < 1000 else []
            text = f"unknown key. {suggestion(str(location[-1]), known)}"
        problems.append(Problem(location, text))
    return problems


def dotted(location: Location) -> str:
    """Return a location as it is typed on the command line, such as `stations.0.buffer`."""
    return ".".join(str(part)[:60] for part in location)


def _wrong_value_text(detail: ErrorDetails) -> str:
    """Return the message for one of pydantic's findings, other than an unknown key."""
    kind, context = detail["type"], detail.get("ctx", {})
    if kind == "missing":
        return "is missing. Add it"
    if kind == "value_error":
        return str(context["error"])
    if kind == "too_long":
        return f"has too many entries: the limit is {context['max_length']:,}"
    if kind == "too_short":
        return f"has too few entries: give at least {context['min_length']}"
    if kind in _EXPECTED:
        expected = _EXPECTED[kind].format(**context)
    else:
        expected = detail["msg"].replace("Input should", "must")
    shown_input = "empty" if detail["input"] is None else reprlib.repr(detail["input"])
    return f"{expected} (found {shown_input})"


def _keys_at(schema: type[BaseModel], location: Location) -> list[str]:
    """Return the keys that are allowed at a location within a schema."""
    for part in location:
        if isinstance(part, str) and part in schema.model_fields:
            schema = next(_schemas_in(schema.model_fields[part].annotation), schema)
    return [field.alias or key for key, field in schema.model_fields.items()]


def _schemas_in(annotation: Any) -> Iterator[type[BaseModel]]:
    """Yield the pydantic models in a type annotation, however deeply they are nested."""
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _schemas_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation


def _non_finite_problems(value: object, location: Location) -> Iterator[Problem]:
    """Yield a problem for each NaN or infinity within the nested data at `location`."""
    if isinstance(value, float) and not math.isfinite(value):
        yield Problem(location, f"must be a finite number (found {value})")
    elif isinstance(value, Mapping | list | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _non_finite_problems(item, (*location, key))
