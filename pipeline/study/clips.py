"""A cohort from a list of clips: videos, takes, or OpenFace and py-feat files, with their labels."""

import math
from collections import Counter
from pathlib import Path

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.sheets import Sheet, read_sheet
from pulsebooth.pipeline.interview.study import find_session
from pulsebooth.pipeline.study.cohort import Cohort, LabelledRecording, Span
from pulsebooth.pipeline.study.dataset import MAX_CLASSES, MAX_ROWS, SUBJECT_COLUMNS, category
from pulsebooth.pipeline.study.dice import dice_table


def read_clips(path: Path, cache: Path) -> Cohort:
    """Files are found from the list's own folder. In a dice list, a claim that is not the roll is a lie."""
    return clips_in(read_sheet(path, ["file", "label"], ["actual", "claimed"]), cache)


def clips_in(sheet: Sheet, cache: Path) -> Cohort:
    path = sheet.path
    if len(sheet) > MAX_ROWS:
        raise PulseboothError(f"{path} lists over {MAX_ROWS:,} clips. Split it into smaller lists.")

    def texts(column: str) -> list[str]:
        return [category(cell) for cell in sheet.columns.get(column, [""] * len(sheet))]

    def numbers(column: str, default: float) -> list[float]:
        values = sheet.numbers(column).tolist() if column in sheet.columns else [default] * len(sheet)
        return [default if math.isnan(value) else value for value in values]

    rolls = list(zip(texts("actual"), texts("claimed"), strict=True))
    if "file" not in sheet.columns:
        return Cohort(path.stem, [], dice=dice_table(rolls))
    labels = texts("label")
    if "label" not in sheet.columns:
        labels = [
            actual and claimed and ("truth" if actual == claimed else "lie") for actual, claimed in rolls
        ]
    if len(set(labels)) > MAX_CLASSES:
        raise PulseboothError(f"{path} has over {MAX_CLASSES} different labels. Give each clip its class.")
    subject_column = next((key for key in SUBJECT_COLUMNS if key in sheet.columns), "")
    subjects, conditions, rates = texts(subject_column), texts("pair"), numbers("fps", 0)
    starts_s, stops_s = numbers("start_s", -math.inf), numbers("stop_s", math.inf)
    listed = Counter(sheet.text("file"))
    recordings: dict[Path, LabelledRecording] = {}
    for row in (row for row, label in enumerate(labels) if label):
        if subject_column and not subjects[row]:
            raise sheet.error(row, subject_column, "the cell is empty. Fill it in, or remove the column.")
        if stops_s[row] <= starts_s[row]:
            raise sheet.error(row, "stop_s", "the clip stops before it starts. Correct the times.")
        name, file = sheet.text("file")[row], _locate(sheet, row)
        # Cuts from one recording show one person, even if the list names nobody.
        subject = subjects[row] or (name if len(listed) < len(sheet) else None)
        span_id = name if listed[name] == 1 else f"{name} (row {sheet.rows[row]})"
        span = Span(span_id, subject, labels[row], starts_s[row], stops_s[row], condition=conditions[row])
        recordings.setdefault(
            file, LabelledRecording(file, [], cache=cache, fps=rates[row] or None)
        ).spans.append(span)
    left_out = {"Clips with no label": labels.count("")}
    return Cohort(path.stem, list(recordings.values()), left_out, dice_table(rolls))


def _locate(sheet: Sheet, row: int) -> Path:
    file = sheet.file(row, "file")
    if file.is_dir() and find_session(file):
        raise sheet.error(
            row, "file", "this take is in a study. Analyse the study, so that erasure finds it all."
        )
    return file
