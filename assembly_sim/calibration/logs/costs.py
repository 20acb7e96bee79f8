"""What each job of a log cost."""

import re

from assembly_sim.io.tables.cells import holds_numbers, read_numbers
from assembly_sim.io.tables.questions import Answer, Question
from assembly_sim.io.tables.roles import Roles
from assembly_sim.io.tables.table import Column, Table
from assembly_sim.io.tables.titles import mentions, words
from assembly_sim.model import limits

_CURRENCY = re.compile(r"^([A-Z]{3}|[$€£¥₹])\s*|\s*([A-Z]{3}|[$€£¥₹])$")
_NOT_SPENT = (
    "cent",
    "ctr",
    "code",
    "element",
    "stelle",
    "plan",
    "est",
    "budget",
    "downtime",
    "lost",
)


def cost_columns(roles: Roles) -> list[Column]:
    """The columns to add up. Asks where several could each be the whole cost."""
    if "cost" in roles.named:
        return roles.named["cost"]
    titled = [
        one
        for one in roles.free
        if re.search("cost|kosten", words(one.title))
        and not (mentions(one.title, _NOT_SPENT) or "kostenst" in words(one.title))
        and holds_numbers(_bare(one))
    ]
    totals = [one for one in titled if re.search("total|gesamt", words(one.title))]
    if len(totals or titled) > 1:
        rivals = roles.question_between("cost", totals or titled)
        more = [roles.joint_choice("cost", totals or titled, "their sum")]
        more.append(Answer({"columns.cost": "none"}, "none of them"))
        roles.table.questions.append(rivals._replace(choices=[*rivals.choices, *more]))
        for column in titled:
            column.role = ""
        return []
    return [roles.use(one, "cost") for one in totals or titled]


def read_costs(table: Table, columns: list[Column]) -> list[float | None]:
    """None where nothing has been booked. A cost that cannot be read becomes a question, since
    skipping its row would join two lives.
    """
    apart = Table(table.source, columns, table.rows, table.separator)
    parts = [read_numbers(apart, _bare(one), lowest=-limits.NUMBER) for one in columns]
    without = [Answer({"columns.cost": "none"}, "leave the costs out")]
    table.questions += [Question(f"{one}, or", without) for one in apart.problems[:1]]
    totals = [sum(filter(None, own)) for own in zip(*parts, strict=True)]
    return [total if total > 0 else None for total in totals] or [None] * len(table.rows)


def _bare(column: Column) -> Column:
    cells = [_CURRENCY.sub("", cell) if _CURRENCY.search(cell) else cell for cell in column.cells]
    return Column(column.title, cells, letter=column.letter)
