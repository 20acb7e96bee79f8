"""Read the visible sheets of a workbook as rows of text."""

import io
import math
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from assembly_sim.io.text import read_bytes
from assembly_sim.model import limits
from assembly_sim.support.errors import InputError

_ZIP_SIGNATURE = b"PK\x03\x04"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_XLSX_BOOK = "xl/workbook.xml"
_ODS_CONTENT = "content.xml"
_STRICT_NAMESPACE = b"purl.oclc.org/ooxml"
_SPANS_ROWS = re.compile(rb'number-rows-spanned="(?!1")')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
_MERGED_DOWN = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):\1(\d+)"')
_ISO_DURATION = re.compile(r"PT(\d{1,6})H(\d\d?)M(\d\d?(?:\.\d+)?)S")
_DAY_ZERO, _FIRST_DATE = datetime(1899, 12, 31), datetime(1900, 3, 1)


class StoredNumber(str):
    """A StoredNumber is a cell that a workbook holds as a number, so its point is a decimal one."""


class Uncalculated(str):
    """An Uncalculated cell is the text of a formula that has no saved value."""


def is_workbook(path: Path) -> bool:
    """Tell whether the file is a workbook.

    Unless it is named xlsx or xlsm its first bytes decide, since SAP and others give the name
    `.xls` to plain text.
    """
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return True
    return read_bytes(path, limits.TABLE_BYTES).startswith((_ZIP_SIGNATURE, _XLS_SIGNATURE))


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """Return the rows of each visible sheet, by its name. Raise InputError if that fails.

    A formula gives its saved value or, if it has none, its own text.
    """
    content = read_bytes(path)
    try:
        if content.startswith(_XLS_SIGNATURE):
            return _xls_or_ods_sheets(content, path)
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_BYTES:
            raise InputError(
                f"{path}: unpacks to more than the limit of {limits.UNPACKED_BYTES // 10**6} MB. "
                "Save the one sheet as CSV"
            )
        if _ODS_CONTENT in archive.namelist():
            if _SPANS_ROWS.search(archive.read(_ODS_CONTENT)):  # which calamine would leave empty
                raise InputError(f"{path}: has cells merged downwards. Save it as xlsx")
            return _xls_or_ods_sheets(content, path)
        if _XLSX_BOOK in archive.namelist() and _STRICT_NAMESPACE in archive.read(_XLSX_BOOK):
            raise InputError(
                f"{path}: is a Strict Open XML workbook, which is not read. "
                'Save it as "Excel Workbook (.xlsx)" or as CSV'
            )
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, unused here
            return _xlsx_sheets(content, archive, path)
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a damaged one fails in the zip, the XML, or by Rust's panic
        raise InputError(
            f"{path}: not a readable xlsx, xls or ods file ({type(error).__name__}). "
            "Remove any password, and save it again as xlsx or CSV"
        ) from None


def _xls_or_ods_sheets(content: bytes, path: Path) -> dict[str, list[list[str]]]:
    """Return the rows of each visible sheet of an xls or ods file, read with calamine.

    Raise InputError if there are too many cells.
    """
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = {}
    cells = 0
    for metadata in book.sheets_metadata:
        if metadata.visible != SheetVisibleEnum.Visible:
            continue
        sheet = book.get_sheet_by_name(metadata.name)
        cells += math.prod(side + 1 for side in sheet.end or ())
        _check_cell_limit(cells, path)
        rows = [list(map(_cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
        ranges = sheet.merged_cell_ranges or ()
        merged = ((left, top, bottom) for (top, left), (bottom, right) in ranges if left == right)
        _fill_merged(rows, merged)
        sheets[metadata.name] = rows
    return sheets


def _check_cell_limit(cells: int, path: Path) -> None:
    if cells > limits.TABLE_CELLS:
        raise InputError(f"{path}: larger than the limit of {limits.TABLE_CELLS:,} cells")


def _xlsx_sheets(
    content: bytes, archive: zipfile.ZipFile, path: Path
) -> dict[str, list[list[str]]]:
    """Return the rows of each visible sheet of an xlsx file.

    This uses openpyxl, since calamine cannot tell that a formula was never calculated. Raise
    InputError if there are too many cells.
    """
    from openpyxl import load_workbook
    from openpyxl.utils import column_index_from_string

    saved, typed = (
        load_workbook(io.BytesIO(content), read_only=True, data_only=values).worksheets
        for values in (True, False)
    )
    sheets: dict[str, list[list[str]]] = {}
    # A program that cannot calculate saves 0, and asks the next one to.
    zero_stands_in = _XLSX_BOOK in archive.namelist() and b'fullCalcOnLoad="1"' in archive.read(
        _XLSX_BOOK
    )
    cells = 0
    for values, formulas in zip(saved, typed, strict=True):
        if values.sheet_state != "visible":
            continue
        rows = sheets[values.title] = []
        xml = archive.read(values._worksheet_path)  # type: ignore[attr-defined]
        for row in _text_rows(values, formulas if _FORMULA.search(xml) else None, zero_stands_in):
            rows.append(row)
            cells += 1 + len(row)
            _check_cell_limit(cells, path)
        merged = (  # openpyxl does not list these when it streams
            (column_index_from_string(letters.decode()) - 1, int(top) - 1, int(bottom) - 1)
            for letters, top, bottom in _MERGED_DOWN.findall(xml)
        )
        _fill_merged(rows, merged)
    return sheets


def _fill_merged(rows: list[list[str]], merged: Iterable[tuple[int, int, int]]) -> None:
    """Copy each cell that is merged downwards into those of its rows that are not empty.

    Each entry of `merged` is a column, a top row and a bottom row, counted from 0. Raise ValueError
    if two ranges overlap.
    """
    filled: set[tuple[int, int]] = set()
    for column, top, bottom in merged:
        block = rows[top : bottom + 1]
        if not block or column >= min(len(block[0]), limits.TABLE_COLUMNS):
            continue
        for number, row in enumerate(block[1:], top):
            if (number, column) in filled:
                raise ValueError("merged ranges overlap")
            filled.add((number, column))
            if any(row):
                row += [""] * (column + 1 - len(row))
                row[column] = block[0][column]


def _text_rows(values: Any, formulas: Any, zero_stands_in: bool) -> Iterator[list[str]]:
    """Yield a sheet's rows as text, with `Uncalculated` for each formula that has no saved value.

    `values` and `formulas` are two views of the sheet, and `formulas` is None if it has none. With
    `zero_stands_in`, a saved 0 counts as no value.
    """
    values.reset_dimensions()  # some programs state a wrong size, which would cut the table short
    if formulas is None:
        yield from (list(map(_cell_text, row)) for row in values.iter_rows(values_only=True))
        return
    formulas.reset_dimensions()
    unsaved = (None, 0) if zero_stands_in else (None,)
    for saved, typed in zip(values.iter_rows(), formulas.iter_rows(), strict=True):
        yield [
            Uncalculated(formula.value)
            if formula.data_type == "f" and cell.data_type == "n" and cell.value in unsaved
            else _cell_text(cell.value)
            for cell, formula in zip(saved, typed, strict=True)
        ]


def _cell_text(value: object) -> str:
    """Return a cell's value as text: a number as a `StoredNumber`, and a duration as h:mm:ss."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return StoredNumber(f"{value:.15g}")
    if isinstance(value, datetime) and value < _FIRST_DATE:  # 24 hours or more, in a clock's format
        value = value - _DAY_ZERO
    elif isinstance(value, str) and (iso := _ISO_DURATION.fullmatch(value)):  # as ods holds those
        value = timedelta(hours=int(iso[1]), minutes=int(iso[2]), seconds=float(iso[3]))
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
        padding = "0" if seconds < 10 else ""
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{padding}{seconds:g}"
    return "" if value is None else str(value)
