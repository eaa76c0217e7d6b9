"""The tab-separated format of result tables, which gives back exactly what was written.

A missing value is an empty cell, and floats keep every digit. Text that a spreadsheet would run as
a formula gets a leading apostrophe. A text column that could pass for numbers has its name in
quotes, which R and pandas ignore. pyarrow's own writer would quote every label, and that of pandas
takes five times as long, so the cells are joined here.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from os import PathLike, fspath
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from deltarule.errors import InputError

ALWAYS_TEXT = frozenset({"participant", "session", "group", "condition", "model"})
ROWS_AT_ONCE = 100_000
THREADS, FEWEST_ROWS_FOR_THREADS = 4, 10_000

# Apostrophes before a formula count as part of it, so that taking one off is never ambiguous.
_FORMULA = r"'*(?:\s*[=+\-@]|[\t\r])"
_GUARDED = rf"(?!-[0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?\Z){_FORMULA}"
_NOT_TEXT = r"(?i)\s*([+-]?([0-9.]+(e[+-]?[0-9]+)?|0x[0-9a-f]+|nan.*|inf|infinity)|true|false)\s*"
_NEEDS_QUOTES = re.compile('^$|["\t\r\n\ufeff]')
_HEADER_CELL = re.compile(rb'("(?:[^"]|"")*"|[^\t\r\n]*)(\t|\r?\n|\Z)')
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


def write_table(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write a table without its index, as UTF-8."""
    write_file(path, _lines([_typed(values) for _, values in frame.items()]))


def write_file(path: str | PathLike[str], pieces: Iterable[bytes | pa.Buffer]) -> None:
    """Each piece is one line or several, without the end of its last."""
    try:
        with Path(path).open("wb") as file:
            for piece in pieces:
                file.writelines([piece, b"\n"])
    except OSError as error:  # that of a full disk names no file
        raise OSError(error.errno, error.strerror, fspath(path)) from error


def _lines(columns: list[pd.Series]) -> Iterator[bytes | pa.Buffer]:
    names = [_text_cell(str(cells.name), _passes_for_numbers(cells)) for cells in columns]
    yield "\t".join(names).encode()
    n_rows = len(columns[0]) if columns else 0
    with ThreadPoolExecutor(THREADS) as pool:  # pyarrow lets go of Python's lock
        each_column = pool.map if n_rows >= FEWEST_ROWS_FOR_THREADS else map
        for first in range(0, n_rows, ROWS_AT_ONCE):
            cells = each_column(
                _cells, [each.iloc[first : first + ROWS_AT_ONCE] for each in columns]
            )
            lines = pc.binary_join_element_wise(*cells, "\t", null_handling="replace")
            as_one = pa.ListArray.from_arrays([0, len(lines)], lines)
            yield pc.binary_join(as_one, "\n")[0].as_buffer()


def _typed(values: pd.Series) -> pd.Series:
    if isinstance(values.dtype, pd.CategoricalDtype) or values.dtype == object:
        values = values.astype(object).infer_objects()
    if pd.api.types.infer_dtype(values) == "boolean":
        return values.astype("boolean")
    return values if pd.api.types.is_numeric_dtype(values) else values.astype("str")


def _passes_for_numbers(values: pd.Series) -> bool:
    is_text = values.dtype == "str" and values.name not in ALWAYS_TEXT
    return is_text and values.drop_duplicates().dropna().str.fullmatch(_NOT_TEXT).all()


def _cells(values: pd.Series) -> pa.Array:
    if pd.api.types.is_float_dtype(values):
        cells = pa.array(values.astype(float)).cast(pa.string())
        is_bare = pc.ascii_is_decimal(pc.ascii_ltrim(cells, "-"))
        if not is_bare.true_count:
            return cells
        return pc.binary_join_element_wise(cells, pc.if_else(is_bare, ".0", ""), "")
    codes, distinct = pd.factorize(values)
    labels = pa.array([_text_cell(str(label)) for label in distinct.tolist()], pa.string())
    return labels.take(pa.array(codes, mask=codes < 0))


def _text_cell(text: str, quote: bool = False) -> str:
    text = "'" + text if re.match(_GUARDED, text) else text
    return '"' + text.replace('"', '""') + '"' if quote or _NEEDS_QUOTES.search(text) else text


def read_table(path: str | PathLike[str], text: Collection[str] = ()) -> pd.DataFrame:
    """Read what `write_table` wrote. Columns named in `text` stay text whatever they hold."""
    try:
        content = Path(path).read_bytes().removeprefix(b"\xef\xbb\xbf")
        names, as_text = [], {*ALWAYS_TEXT, *text}
        for match in _HEADER_CELL.finditer(content):  # a CSV reader would drop the quotes
            cell = match[1].decode()
            names.append(_unguarded(cell[1:-1].replace('""', '"') if cell[:1] == '"' else cell))
            if cell[:1] == '"' and not _NEEDS_QUOTES.search(names[-1]):
                as_text.add(names[-1])
            if match[2] != b"\t":
                break
        if not content.strip():
            return pd.DataFrame()
        table = _parse(content, names, as_text)
        if dates := {column.name for column in table.schema if pa.types.is_temporal(column.type)}:
            table = _parse(content, names, as_text | dates)
        return pd.DataFrame(dict(zip(names, map(_series, table.columns), strict=True)))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read as a tab-separated table ({error}). Restore or rewrite it."
        ) from error


def _parse(content: bytes, names: list[str], as_text: set[str]) -> pa.Table:
    return csv.read_csv(
        pa.py_buffer(content),
        csv.ReadOptions(column_names=names, skip_rows_after_names=1, use_threads=False),
        csv.ParseOptions(
            delimiter="\t", newlines_in_values=True, ignore_empty_lines=len(names) > 1
        ),
        csv.ConvertOptions(
            column_types=dict.fromkeys(as_text, pa.string()),
            null_values=[""],
            true_values=["True"],
            false_values=["False"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )


def _series(cells: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_string(cells.type):
        encoded = cells.combine_chunks().dictionary_encode()
        labels = pa.array(map(_unguarded, encoded.dictionary.to_pylist()), pa.string())
        return pd.Series(labels.take(encoded.indices), dtype="str")
    cells = cells.cast(pa.float64()) if pa.types.is_null(cells.type) else cells
    return cells.to_pandas(types_mapper=_NULLABLE.get if cells.null_count else None)


def _unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and re.match(_FORMULA, text) else text
