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

_BOOK, _STRICT = "xl/workbook.xml", b"purl.oclc.org/ooxml"
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
_MERGED_DOWN = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):\1(\d+)"')


class StoredNumber(str):
    """A cell that the workbook holds as a number, so its point is certainly a decimal point."""


class Uncalculated(str):
    """The text of a formula that has no saved value."""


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
        if any(_STRICT in archive.read(name) for name in archive.namelist() if name == _BOOK):
            raise InputError(
                f"{path}: is a Strict Open XML workbook, which is not read. "
                'Save it as "Excel Workbook (.xlsx)" or as CSV'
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
    # A program that cannot calculate saves 0, and asks the next one to.
    zero_stands_in = _BOOK in archive.namelist() and b'fullCalcOnLoad="1"' in archive.read(_BOOK)
    cells = 0
    for values, formulas in zip(saved, typed, strict=True):
        if values.sheet_state != "visible":
            continue
        rows = sheets[values.title] = []
        xml = archive.read(values._worksheet_path)  # type: ignore[attr-defined]
        for row in _rows(values, formulas if _FORMULA.search(xml) else None, zero_stands_in):
            rows.append(row)
            cells += 1 + len(row)
            if cells > limits.TABLE_CELLS:
                raise InputError(f"{path}: larger than the limit of {limits.TABLE_CELLS:,} cells")
        _fill_merged(rows, xml)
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


def _rows(values: Any, formulas: Any, zero_stands_in: bool) -> Iterator[list[str]]:
    values.reset_dimensions()  # some programs state a wrong size, which would cut the table short
    if formulas is None:
        yield from (list(map(_text, row)) for row in values.iter_rows(values_only=True))
        return
    formulas.reset_dimensions()
    unsaved = (None, 0) if zero_stands_in else (None,)
    for saved, typed in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
        yield [
            Uncalculated(formula.value)
            if formula.data_type == "f" and cell.data_type == "n" and cell.value in unsaved
            else _text(cell.value)
            for cell, formula in zip(saved, typed, strict=True)
        ]


def _text(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return StoredNumber(f"{value:.15g}")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{'0' * (seconds < 10)}{seconds:g}"
    return "" if value is None else str(value)
