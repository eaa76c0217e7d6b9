"""Files of any supported format, as the sheets of text or numbers that they hold."""

import json
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
lazy from pyarrow.parquet import ParquetFile
lazy from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
lazy from scipy.io import loadmat

from deltarule.errors import InputError, unknown
from deltarule.options import Reading
from deltarule.study.reading.conversion import as_text
from deltarule.study.reading.delimited import find_header, find_table, named, read_delimited
from deltarule.study.reading.draft import LIMITS, Sheet, check_limit, check_shape, distinct_names
from deltarule.wording import listed

TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat", ".json", ".jsonl", ".ndjson")
PACKED = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (*TEXT, *(a + b for a in TEXT for b in PACKED), *WORKBOOKS, ".parquet", ".pq", ".mat")


def read_sheets(paths: Sequence[Path], known: Set[str], options: Reading) -> list[Sheet]:
    """`known` holds the keys of the column names by which a header is recognised."""
    sheets, texts, n_bytes = [], [], 0
    for path in paths:
        suffix = path.suffix.lower()
        try:
            if suffix in (*TEXT, *PACKED, ""):
                n_bytes += len(content := _unpacked(path))
                check_limit(f"{path}, with the files before it,", "bytes", n_bytes)
                text = _decoded(path, content, options.get("encoding"))
                if re.search(r"(?i)\.(nd)?json", path.name) or text.startswith(('[{"', '{"')):
                    sheets.append(_read_json(path, text))
                else:
                    texts.append(find_table(path, text, known))
            elif suffix in WORKBOOKS:
                sheets += _read_workbook(path, known, options.get("sheet"))
            elif suffix in SUFFIXES:
                sheets.append(_read_matlab(path) if suffix == ".mat" else _read_parquet(path))
            else:
                remedy = "Unpack it" if suffix == ".zip" else "Save it as CSV, Excel or Parquet"
                raise InputError(f"{path}: {suffix} files cannot be read. {remedy}.")
        except InputError:
            raise
        except Exception as error:  # on damaged bytes the parsers raise nearly every kind of error
            raise InputError(
                f"{path} cannot be read as a {suffix or 'text'} file ({error}). "
                "Restore it, or move it out of the data."
            ) from error
    places = {path: place for place, path in enumerate(paths)}
    return sorted([*sheets, *read_delimited(texts)], key=lambda sheet: places[sheet.path])


def _unpacked(path: Path) -> bytes:
    if library := PACKED.get(path.suffix.lower()):
        with import_module(library).open(path) as file:
            pieces = iter(partial(file.read, 2**20), b"")
            return b"".join(islice(pieces, LIMITS["bytes"] // 2**20 + 1))
    return path.read_bytes()


def _decoded(path: Path, content: bytes, encoding: str | None) -> str:
    try:
        return content.decode(encoding or json.detect_encoding(content))
    except LookupError as error:
        raise InputError(f"Unknown --encoding {encoding!r}. Try cp1252 or utf-8.") from error
    except UnicodeDecodeError as error:
        row = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, row {row}: the text is not {error.encoding.upper()}. Save it as CSV UTF-8, "
            "or name its encoding, as in --encoding cp1252 (Excel on Western Windows)."
        ) from error


def _read_json(path: Path, text: str) -> Sheet:
    """Records, in a list or one after another. A list in an object gets the object's other keys."""
    decoder, gap = json.JSONDecoder(parse_float=str, parse_int=str), re.compile(r"\s*")
    records, end = [], 0
    while (start := gap.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        value, end = decoder.raw_decode(text, start)
        if isinstance(value, dict):
            inner = [k for k in ("trials", "data") if _records(value.get(k))][:1]
            value = [value | r for r in _records(value.pop(inner[0]))] if inner else [value]
        records += _records(value)
    names = dict.fromkeys(name for record in records for name in record)
    check_shape(path, len(records), len(names))
    return _sheet(path, {name: [_json_cell(r.get(name)) for r in records] for name in names})


def _records(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if type(each) is dict] if type(value) is list else []


def _json_cell(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def _sheet(path: Path, columns: Mapping[str, Any]) -> Sheet:
    table = pa.table(list(columns.values()), distinct_names(columns))
    return Sheet(path, table, np.arange(len(table)) + 1)


def _read_workbook(path: Path, known: Set[str], chosen: str | None) -> list[Sheet]:
    _check_workbook_size(path)
    sheets, merged = [], path.suffix.lower() != ".ods"
    with CalamineWorkbook.from_path(path) as book:
        if chosen not in (None, *book.sheet_names):
            raise unknown(f"sheet of {path}:", str(chosen), book.sheet_names)
        worksheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        names = [s.name for s in worksheets if s.visible == SheetVisibleEnum.Visible]
        names = [chosen] if chosen else names
        unread = [s.name for s in worksheets if s.name not in names]
        for name in names:
            cells = book.get_sheet_by_name(name, load_merged_cells=merged)
            rows = [list(map(as_text, row)) for row in cells.to_python(skip_empty_area=False)]
            for (top, left), (bottom, _) in (merged and cells.merged_cell_ranges) or ():
                for row in rows[top + 1 : bottom + 1]:  # a merged label belongs to all its rows
                    row[left : left + 1] = rows[top][left : left + 1]
            top = find_header(rows, known)[2]
            columns = list(zip(*rows[top:], strict=True))
            grid = pa.table({str(i): pa.array(c[1:], pa.string()) for i, c in enumerate(columns)})
            table, numbers = named(grid, [c[0] for c in columns]), np.arange(len(grid)) + top + 2
            label, n_titles = name if names[1:] else None, sum(map(any, rows[:top]))
            sheets.append(Sheet(path, table, numbers, label, n_titles, unread))
    return sheets


def _check_workbook_size(path: Path) -> None:
    """A small workbook can unpack to a vast one, or have one stray cell far from the rest."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_limit(f"{path}, unpacked,", "bytes", sum(m.file_size for m in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as member:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
            if corner:
                width = sum((c - 64) * 26**i for i, c in enumerate(reversed(corner[1])))
                where = f"{path}, which reaches to cell {(corner[1] + corner[2]).decode()},"
                check_limit(where, "worksheet cells", width * int(corner[2]))


def _read_parquet(path: Path) -> Sheet:
    with ParquetFile(path) as file:
        check_shape(path, file.metadata.num_rows, file.metadata.num_columns)
        table = file.read([n for n in file.schema_arrow.names if not n.startswith("__index_level")])
    return _sheet(path, dict(zip(table.column_names, table.columns, strict=True)))


def _read_matlab(path: Path) -> Sheet:
    """Vectors of one length, alone or in structs, or the effort task's `user.log`."""
    with warnings.catch_warnings(action="ignore"):  # what they warn of fails the checks below
        try:
            held = {k: v for k, v in loadmat(path, simplify_cells=True).items() if k[:2] != "__"}
        except NotImplementedError as error:
            raise InputError(f"{path} is a MATLAB 7.3 file. Save it with '-v7'.") from error
    held = held["user"] if isinstance(held.get("user"), dict) else held
    if {"ID", "log", "log_desc"} <= held.keys() and np.size(held["ID"]) == 1:
        log = np.atleast_2d(np.asarray(held["log"], float)).T
        held = {"ID": as_text(held["ID"]), **dict(zip(held["log_desc"], log, strict=True))}
    held = _with_fields(held)
    arrays = {
        name: np.asarray(value, object if type(value) is list else None)
        for name, value in held.items()
    }
    shapes = {array.shape for array in arrays.values()} - {()}
    if [len(shape) for shape in shapes] != [1]:
        sizes = [f"{k} ({' x '.join(map(str, a.shape)) or 1})" for k, a in arrays.items()]
        raise InputError(
            f"{path} holds {listed(sizes, 20) or 'nothing'}, which are not columns of one length. "
            "Export its trials as CSV with writetable, or move it out of the data."
        )
    columns = dict(zip(arrays, np.broadcast_arrays(*arrays.values()), strict=True))
    return _sheet(
        path, {k: c if c.dtype.kind in "fiu" else list(map(as_text, c)) for k, c in columns.items()}
    )


def _with_fields(held: dict[str, Any]) -> dict[str, Any]:
    """Each struct's fields in its place, as `struct.field` where two would have one name."""
    found = []
    for name, value in held.items():
        if records := _records(value):
            value = {field: [each.get(field) for each in records] for field in records[0]}
        fields = value if type(value) is dict else {name: value}
        found += [(f"{name}.{k}" if fields is value else k, k, v) for k, v in fields.items()]
    counts = Counter(field for _, field, _ in found)
    return {field if counts[field] == 1 else full: value for full, field, value in found}
