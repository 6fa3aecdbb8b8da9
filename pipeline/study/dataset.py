"""Labelled rows of features, and reading them from a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from unicodedata import normalize

import numpy as np

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.sheets import Sheet, column_key, read_sheet
from pulsebooth.pipeline.core.stream import Array

MAX_ROWS = 20_000
MAX_CLASSES = 50
SUBJECT_COLUMNS = ("subject", "subject_id", "participant", "participant_id", "person")
_POSITIVE = frozenset({"lie", "lies", "deceptive", "deception", "fake", "posed"})
_UNKNOWN = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "-"})
_SWITCHES = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_LIKE_A_NUMBER = re.compile(r"[-+−(]?\W?\d[\d.,'’\s]*(e[-+]?\d+)?\s?[%)-]?|-?\.\d+", re.IGNORECASE)
_ROW_NUMBERS = re.compile(r"unnamed:_\d+|index|row|#")


@dataclass(frozen=True, slots=True)
class Dataset:
    values: Array  # rows × features; NaN is unknown
    names: list[str]  # of the features
    labels: Array  # indices into `classes`
    classes: list[str]  # of two, the second is the positive one
    subjects: Array | None  # a number for each row's subject
    sequences: dict[str, Array] = field(default_factory=dict)  # for the LSTM: rows × steps of each series

    @classmethod
    def build(
        cls, values: Array, names: Sequence[str], labels: Sequence[str], subjects: Sequence[str] | None
    ) -> Dataset:
        classes = sorted(set(labels), key=lambda name: (name in _POSITIVE, name))
        numbers = np.array([classes.index(label) for label in labels], int)
        return cls(values, list(names), numbers, classes, None if subjects is None else numbered(subjects))

    @property
    def groups(self) -> Array:
        """What a split keeps together: the subject, or else the row."""
        return np.arange(len(self.labels)) if self.subjects is None else self.subjects

    def rows(self, chosen: Array) -> Dataset:
        subjects = None if self.subjects is None else self.subjects[chosen]
        sequences = {name: values[chosen] for name, values in self.sequences.items()}
        return Dataset(
            self.values[chosen], self.names, self.labels[chosen], self.classes, subjects, sequences
        )

    def columns(self, names: Sequence[str]) -> Dataset:
        places = {name: place for place, name in enumerate(self.names)}
        return replace(self, values=self.values[:, [places[name] for name in names]], names=list(names))

    def measured(self) -> Dataset:
        """Without the rows and the features of which nothing is known."""
        known: Array = ~np.isnan(self.values)
        names = [name for name, used in zip(self.names, known.sum(axis=0), strict=True) if used]
        return self.rows(known.sum(axis=1) > 0).columns(names)

    def modalities(self) -> dict[str, list[str]]:
        """Feature names by their leading letters: `gaze_yaw_mean` is `gaze`, and `au12_r` is `au`."""
        found: dict[str, list[str]] = {}
        for name in self.names:
            found.setdefault(re.split(r"[\W\d_]", name)[0] or "other", []).append(name)
        return found


@dataclass(frozen=True, slots=True)
class Table:
    """A dataset, and what reading it from a file decided."""

    data: Dataset
    grouped_by: list[str]
    ignored_columns: list[str]  # those that hold text, row numbers or nothing
    rows_left_out: int  # for want of a label or of any feature
    conditions: Array  # a number for each row's value in the `pair` column


def numbered(names: Sequence[str]) -> Array:
    return np.unique(np.array(list(names), str), return_inverse=True)[1]


def category(cell: str) -> str:
    """The form in which labels and subjects are compared: `Lie` is `lie`, `1.0` is `1`, and `NA` is empty."""
    text = re.sub(r"^(-?\d+)[.,]0+$", r"\1", " ".join(normalize("NFKC", cell).casefold().split()))
    return "" if text in _UNKNOWN else text


def read_labelled_table(
    path: Path,
    label: str,
    id_column: str | None = None,
    group: Sequence[str] = (),
    ignore: Sequence[str] = (),
    pair: str | None = None,
) -> Table:
    """Every column of numbers is a feature, except those named here and row numbers.

    Without `group`, subjects come from a column such as `subject`, or else from ids that repeat.
    """
    named = [column_key(name) for name in (label, id_column, pair, *group, *ignore) if name]
    sheet = read_sheet(path, named)
    if len(sheet) > MAX_ROWS:
        raise PulseboothError(
            f"{path} has over {MAX_ROWS:,} rows. Give one row for each clip, not each frame."
        )
    if not len(sheet):
        raise PulseboothError(f"{path} has a header but no rows. Check that it was saved whole.")
    id_key = column_key(id_column or "id")
    others = {*named, "id", *SUBJECT_COLUMNS}
    candidates = [key for key in sheet.columns if key not in others and not _ROW_NUMBERS.fullmatch(key)]
    features = {key: values for key in candidates if (values := _feature(sheet, key)) is not None}
    if not features:
        raise PulseboothError(f"{path} has no column of numbers to learn from. Add the features as columns.")
    values = np.column_stack(list(features.values()))
    labels = [category(cell) for cell in sheet.text(label)]
    used = [int(row) for row in np.flatnonzero(~np.isnan(values).all(axis=1)) if labels[row]]
    if len(set(labels)) > MAX_CLASSES:
        raise PulseboothError(
            f"{path}: column {label} has over {MAX_CLASSES} different values. Name the column of classes."
        )

    grouped_by = [column_key(name) for name in group]
    if not grouped_by:
        grouped_by = [key for key in SUBJECT_COLUMNS if key in sheet.columns and key not in named[:1]][:1]
    if not grouped_by and id_key in sheet.columns and id_key != named[0]:
        ids = [category(sheet.text(id_key)[row]) for row in used]
        grouped_by = [id_key] if all(ids) and len(set(ids)) < len(ids) else []
    subjects = joined(sheet, grouped_by, used) if grouped_by else None
    data = Dataset.build(values[used], list(features), [labels[row] for row in used], subjects)
    ignored = [key for key in candidates if key not in features]
    conditions = numbered(joined(sheet, [pair] if pair else [], used))
    return Table(data, grouped_by, ignored, len(sheet) - len(used), conditions)


def _feature(sheet: Sheet, key: str) -> Array | None:
    """The column's numbers, or None for text. A column of numbers with a bad cell is an error."""
    try:
        values = sheet.numbers(key)
    except PulseboothError:
        cells = [category(cell) for cell in sheet.text(key)]
        if set(cells) <= {"", *_SWITCHES}:
            return np.array([_SWITCHES.get(cell, np.nan) for cell in cells])
        if 2 * sum(bool(_LIKE_A_NUMBER.fullmatch(cell)) for cell in cells) > sum(map(bool, cells)):
            raise
        return None
    # Row numbers give the class away when the table is sorted by it.
    counts_rows = len(values) >= 10 and np.all(np.diff(values) == 1)
    return None if counts_rows or np.isnan(values).all() else values


def joined(sheet: Sheet, keys: Sequence[str], rows: Sequence[int]) -> list[str]:
    for key in keys:
        for row in rows:
            if not sheet.text(key)[row]:
                raise sheet.error(row, key, "the cell is empty, so the row belongs to no group. Fill it in.")
    return ["\t".join(category(sheet.text(key)[row]) for key in keys) for row in rows]
