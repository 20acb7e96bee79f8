"""The visible sheets of an xlsx file as rows of text."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from assembly_sim.errors import InputError
from assembly_sim.files.text import read_bytes
from assembly_sim.line import limits

_MERGED_DOWN = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):\1(\d+)"')


class StoredNumber(str):
    """A cell that the workbook holds as a number, so its point is certainly a decimal point."""


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """Rows by sheet name. A formula gives its saved value or, if it has none, its own text."""
    content = read_bytes(path)
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_BYTES:
            raise InputError(
                f"{path}: unpacks to more than the limit of {limits.UNPACKED_BYTES // 10**6} MB. "
                "Save the one sheet as CSV"
            )
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, unused here
            return _sheets(content, archive, path)
    except InputError:
        raise
    except Exception as error:  # a damaged workbook fails in the zip, the XML or openpyxl itself
        raise InputError(
            f"{path}: not a readable xlsx file ({type(error).__name__}). "
            "Remove any password, and save it again as xlsx or CSV"
        ) from None


def _sheets(content: bytes, archive: zipfile.ZipFile, path: Path) -> dict[str, list[list[str]]]:
    from openpyxl import load_workbook

    saved, typed = (
        load_workbook(io.BytesIO(content), read_only=True, data_only=values).worksheets
        for values in (True, False)
    )
    sheets: dict[str, list[list[str]]] = {}
    cells = 0
    for values, formulas in zip(saved, typed, strict=True):
        if values.sheet_state != "visible":
            continue
        rows = sheets[values.title] = []
        for row in _rows(values, formulas):
            rows.append(row)
            cells += 1 + len(row)
            if cells > limits.TABLE_CELLS:
                raise InputError(f"{path}: larger than the limit of {limits.TABLE_CELLS:,} cells")
        _fill_merged(rows, archive.read(values._worksheet_path))  # type: ignore[attr-defined]
    return sheets


def _fill_merged(rows: list[list[str]], sheet_xml: bytes) -> None:
    """A cell merged down several rows stands for each. Streaming, openpyxl does not list these."""
    from openpyxl.utils import column_index_from_string

    filled: set[tuple[int, int]] = set()
    for letters, top, bottom in _MERGED_DOWN.findall(sheet_xml):
        column, block = (
            column_index_from_string(letters.decode()) - 1,
            rows[int(top) - 1 : int(bottom)],
        )
        if not block or column >= min(len(block[0]), limits.TABLE_COLUMNS):
            continue
        for number, row in enumerate(block[1:], int(top)):
            if (number, column) in filled:
                raise ValueError("merged ranges overlap")
            filled.add((number, column))
            if any(row):
                row += [""] * (column + 1 - len(row))
                row[column] = block[0][column]


def _rows(values: Any, formulas: Any) -> Iterator[list[str]]:
    values.reset_dimensions()  # some programs state a wrong size, which would cut the table short
    formulas.reset_dimensions()
    for saved, typed in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
        yield [
            _text(formula.value if cell.value is None and cell.data_type == "n" else cell.value)
            for cell, formula in zip(saved, typed, strict=True)
        ]


def _text(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return StoredNumber(f"{value:.15g}")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return "" if value is None else str(value)
