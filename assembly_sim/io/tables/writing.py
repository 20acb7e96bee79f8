"""Write tables for a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from assembly_sim.io.output import writing
from assembly_sim.model.records import Array

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(
    path: Path,
    rows: Iterable[Mapping[str, object]],
    alike: bool = False,
    header: Sequence[str] = (),
) -> None:
    """Write rows under `header` or else their keys, in the UTF-8 that Excel recognises.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers do not.
    `alike` promises that all rows have the same keys, so they are never all held at once.
    """
    remaining = iter(rows)
    first_rows = list(islice(remaining, 1 if alike else None))
    header = header or list(dict.fromkeys(key for row in first_rows for key in row))
    rows = chain(first_rows, remaining)
    with writing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_escape_formula, header))
        writer.writerows([_escape_formula(row.get(key)) for key in header] for row in rows)


def csv_text(columns: Mapping[str, Sequence[str]]) -> str:
    """Return columns of text as `write_csv` would write them. This is quicker for a long table."""
    escaped = []
    for title, cells in columns.items():
        has_formula = re.search(r"\0[-=+@\t\r]", "\0" + "\0".join(cells))
        escaped.append([title, *(map(_escape_formula, cells) if has_formula else cells)])
    text = io.StringIO()
    csv.writer(text).writerows(zip(*escaped, strict=True))
    return "\N{BYTE ORDER MARK}" + text.getvalue()


def number_texts(values: Array) -> list[str]:
    """Return numbers as text, with NaN empty. Three decimals get a fourth, to be no thousands."""
    distinct, places = np.unique(values, return_inverse=True)
    texts = ["" if math.isnan(value) else f"{value:.12g}" for value in distinct.tolist()]
    texts = [text + "0" if text[-4:-3] == "." else text for text in texts]
    return list(np.array(texts, object)[places].tolist())


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
