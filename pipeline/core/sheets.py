"""Tables as people save them: CSV with any usual separator (or gzipped), and XLSX.

Titles above the header, empty rows, spaces, and the letter case of column names make no difference.
"""

import csv
import gzip
import re
import zipfile
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.files import replacing

MAX_FILE_BYTES = 2 * 10**9
MAX_CELLS = 50_000_000
HEADER_SEARCH_ROWS = 100
SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xlsm")
_END = "\ud800"  # which no UTF-8 text can hold
_SEPARATORS = ",;\t|"
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})

_Rows = Generator[list[str]]


def column_key(name: str) -> str:
    """The form in which column names are compared: `" Yaw deg"` is `yaw_deg`."""
    return "_".join(name.casefold().split())


@dataclass(frozen=True, slots=True)
class Sheet:
    path: Path
    columns: dict[str, list[str]]  # trimmed cells, by `column_key`
    rows: list[int]  # where each entry stands in the file, counted from 1 as a spreadsheet does

    def __len__(self) -> int:
        return len(self.rows)

    def text(self, column: str) -> list[str]:
        return self.columns[column_key(column)]

    def error(self, entry: int, column: str, fault: str) -> PulseboothError:
        return PulseboothError(f"{self.path}, row {self.rows[entry]}, column {column}: {fault}")

    def file(self, entry: int, column: str) -> Path:
        """The file that a cell names, found from the table's own folder."""
        name = self.text(column)[entry]
        file = (self.path.parent / name.replace("\\", "/")).resolve()
        if not name or not file.exists():
            raise self.error(
                entry, column, f"there is no file {name!r}. Give its path from the list's folder."
            )
        return file

    def numbers(self, column: str) -> NDArray[np.float64]:
        """The column as floats, NaN where empty. Decimal commas are read unless they could mean thousands."""
        cells = self.text(column)
        commas = [cell for cell in cells if "," in cell]
        decimal_comma = not any("." in cell for cell in cells) if commas else False
        if decimal_comma and all(re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+", cell) for cell in commas):
            decimal_comma = False
        values = np.empty(len(cells))
        for entry, cell in enumerate(cells):
            try:
                values[entry] = float(cell.replace(",", ".") if decimal_comma else cell)
            except ValueError:
                if cell.casefold() not in _MISSING:
                    fault = f"{cell!r} is not a plain number. Write it like 1234.5, or leave the cell empty."
                    raise self.error(entry, column, fault) from None
                values[entry] = np.nan
        values[np.isinf(values)] = np.nan
        return values


def read_sheet(path: Path, *layouts: Sequence[str], keep: Callable[[str], bool] | None = None) -> Sheet:
    """Read the table whose header holds every column of one of `layouts`.

    `keep` is given each `column_key` and says which further columns to load; by default all are.
    """
    if path.stat().st_size > MAX_FILE_BYTES:
        raise PulseboothError(f"{path} is over {MAX_FILE_BYTES // 10**9} GB. Split it into smaller files.")
    wanted = [[column_key(name) for name in layout] for layout in layouts]
    try:
        nearest = (-1, list[str]())
        for rows in _readings(path):
            with closing(rows):
                for number, row in enumerate(islice(rows, HEADER_SEARCH_ROWS), 1):
                    header = [column_key(cell) for cell in row]
                    if layout := next((names for names in wanted if set(names) <= set(header)), None):
                        kept = [key for key in header if key and (key in layout or not keep or keep(key))]
                        return _collect(path, header, kept, enumerate(rows, number + 1))
                    known = sum(key in names for key in header for names in wanted)
                    named = [name for cell in row if (name := cell.strip().removesuffix(_END))]
                    nearest = max(nearest, (known, named), key=lambda found: (found[0], len(found[1])))
    except UnicodeDecodeError:
        raise PulseboothError(f"{path} is not UTF-8 text. Save it as “CSV UTF-8” or as XLSX.") from None
    except (csv.Error, zipfile.BadZipFile, EOFError, KeyError) as error:
        raise PulseboothError(f"{path} cannot be read as a table ({error}). Save it again as CSV.") from None
    needed = " or ".join(", ".join(layout) for layout in layouts)
    found = ", ".join(name[:30] for name in nearest[1][:12]) or "nothing"
    raise PulseboothError(
        f"{path} needs a header row with the columns {needed}; it has {found}. Rename or add columns."
    )


def _readings(path: Path) -> Iterator[_Rows]:
    """Each way of seeing rows in the file: one for each worksheet, or for each separator."""
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        yield from (_text_rows(path, separator) for separator in _SEPARATORS)
        return
    import openpyxl

    with path.open("rb") as file:
        for worksheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            yield (["" if cell is None else str(cell) for cell in row] for row in worksheet.values)


def _text_rows(path: Path, separator: str) -> _Rows:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
        # A quotation mark that is never closed swallows the rest of the file, and _END with it.
        rows = csv.reader(chain(file, [_END]), delimiter=separator, skipinitialspace=True)
        yield from (row for row in rows if row != [_END])


def _collect(path: Path, header: list[str], kept: list[str], rows: Iterable[tuple[int, list[str]]]) -> Sheet:
    if len(set(kept)) < len(kept):
        twice = next(key for key in kept if kept.count(key) > 1)
        raise PulseboothError(f"{path} has two columns named {twice}. Rename or remove one.")
    places = [header.index(key) for key in kept]
    numbers, entries = [], []
    for number, row in rows:
        if not "".join(row).strip():
            continue
        if row[-1].endswith(_END):
            where = f"{path}, row {number}, column {header[min(len(row), len(header)) - 1]}"
            raise PulseboothError(f"{where}: it runs on into the next row. Close its quotation mark.")
        if "".join(row[len(header) :]).strip():
            raise PulseboothError(
                f"{path}, row {number}: more cells than the header has. Put quotes around text that holds "
                "the separator."
            )
        row += [""] * (len(header) - len(row))
        numbers.append(number)
        entries.append([row[place].strip() for place in places])
        if len(entries) * len(places) > MAX_CELLS:
            raise PulseboothError(f"{path} has over {MAX_CELLS:,} cells. Split it into smaller files.")
    return Sheet(path, {key: [entry[i] for entry in entries] for i, key in enumerate(kept)}, numbers)


def write_csv(
    path: Path,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    separator: str = ",",
    missing: str | None = None,
) -> None:
    """Write a table whole or not at all. None and NaN are `missing`, and no text can run as a formula."""

    def cell(value: object) -> object:
        if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
            return f"'{value}"
        return missing if value is None or value != value else value

    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator, lineterminator="\n")
        writer.writerow(map(cell, header))
        writer.writerows(map(cell, row) for row in rows)
