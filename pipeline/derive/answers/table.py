"""`answers.parquet`: one row for each question of a session, with its times, labels, ratings and quality."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow as pa

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.derive.alignment.take import open_aligned
from pulsebooth.pipeline.derive.answers.marks import session_marks
from pulsebooth.pipeline.derive.answers.quality import judge, judge_sync, overall
from pulsebooth.pipeline.derive.answers.vitals import take_vitals
from pulsebooth.pipeline.interview.assignment import Item, Label
from pulsebooth.pipeline.interview.progression import Answer, fold
from pulsebooth.pipeline.interview.session import Session
from pulsebooth.pipeline.interview.study import Study
from pulsebooth.pipeline.recording.finalise import recover
from pulsebooth.pipeline.recording.tables import read_table, write_table
from pulsebooth.pipeline.recording.take import Take, open_take

ANSWERS = "answers.parquet"
VERSION = 1

_TEXT, _FLAG, _COUNT, _NUMBER = pa.string(), pa.bool_(), pa.int32(), pa.float64()
_COLUMNS = (
    ("session", _TEXT, "The session's random id"),
    ("number", _COUNT, "The question's place in the interview, from 1"),
    ("question", _TEXT, "The question's id"),
    ("category", _TEXT, "The question's category"),
    ("text", _TEXT, "The question as written"),
    ("warm_up", _FLAG, "Whether it is a warm-up"),
    ("status", _TEXT, "answered, declined, skipped, interrupted or not_asked"),
    ("take", _TEXT, "The take that holds the last attempt"),
    ("question_start_s", _NUMBER, "When the question began, on that take's clock"),
    ("answer_start_s", _NUMBER, "When the answer began"),
    ("answer_end_s", _NUMBER, "When the answer ended"),
    ("times_corrected", _FLAG, "Whether a time was corrected in review"),
    ("repeats", _COUNT, "How many earlier attempts there were"),
    ("interrupted", _FLAG, "Whether a take ended during an attempt"),
    ("assigned", _TEXT, "The instruction, truth or lie; null where the subject chooses"),
    ("followed", _FLAG, "Whether the subject says that they followed it"),
    ("reported", _TEXT, "truth or lie, by the subject's own account"),
    ("convincing", _COUNT, "How convincing the subject felt, from 1 (not at all)"),
    ("belief", _COUNT, "The interviewer's rating, from 1 (certainly deceptive)"),
    ("actual", _TEXT, "What really happened where the subject made a claim; none if they did not play"),
    ("claimed", _TEXT, "What the subject claimed"),
    ("label", _TEXT, "truth or lie: as assigned, or by comparing the claim with what happened"),
    ("blinded", _FLAG, "Whether the interviewer saw neither the assignment nor the vitals"),
    ("quality", _TEXT, "usable, gaps or unusable; null without an answer"),
    ("faults", _TEXT, "Why it is not simply usable"),
    ("lost_share", _NUMBER, "The share of samples lost by the worst stream, over question and answer"),
    ("sync_error_ms", _NUMBER, "The bound on the worst measured stream's alignment error"),
    ("face_share", _NUMBER, "The share of frames analysed live that had a face"),
    ("oximeter_share", _NUMBER, "The share of the time with a valid oximeter reading"),
    ("audio_dbfs", _NUMBER, "The level of the loudest tenth of a second"),
    ("hr_bpm", _NUMBER, "The live camera heart rate during the answer"),
    ("oximeter_hr_bpm", _NUMBER, "The oximeter's mean heart rate over question and answer"),
    ("saccades_per_s", _NUMBER, "The live saccade rate during the answer, over the time with valid gaze"),
    ("baseline_hr_bpm", _NUMBER, "The live camera heart rate at rest"),
    ("baseline_saccades_per_s", _NUMBER, "The live saccade rate at rest"),
    ("baseline_take", _TEXT, "The take that holds the resting baseline"),
    ("baseline_start_s", _NUMBER, "When the baseline began, on that take's clock"),
    ("baseline_end_s", _NUMBER, "When the baseline ended"),
)
SCHEMA = pa.schema(pa.field(name, kind, metadata={"description": text}) for name, kind, text in _COLUMNS)


def session_answers(study: Study, session_id: str) -> pa.Table:
    """The stored table, written first if it is missing or the registry has changed since."""
    session = study.session(session_id)
    with suppress(PulseboothError):
        table = read_table(session.folder / ANSWERS)
        if table.schema.metadata == _stamp(session):
            return table
    return write_answers(study, session.id)


def write_answers(study: Study, session_id: str) -> pa.Table:
    """Judge every answer, and store the table and the session's verdict.

    Takes that were cut off are recovered and aligned first. One that is being recorded raises BusyError.
    """
    session = study.session(session_id)
    if session.ended and not session.takes:
        raise PulseboothError(f"{session.folder} has no take. Restore it from a backup.")
    rows = list(_rows(study, session, sync=True))
    table = pa.Table.from_pylist(rows, SCHEMA.with_metadata(_stamp(session)))
    if session.takes:
        write_table(session.folder / ANSWERS, table)
        study.set_verdict(session.id, overall([row.get("quality") for row in rows]))
    return table


def preview_answers(study: Study, session_id: str) -> pa.Table:
    """The table while the last take is still being aligned: sync is not judged, and nothing is stored."""
    return pa.Table.from_pylist(list(_rows(study, study.session(session_id), sync=False)), SCHEMA)


def _stamp(session: Session) -> dict[bytes, bytes]:
    return {b"version": b"%d" % VERSION, b"revision": b"%d" % session.revision}


def _finished(path: Path, sync: bool) -> Take:
    recover(path)
    return open_aligned(path) if sync else open_take(path)


def _rows(study: Study, session: Session, *, sync: bool) -> Iterator[dict[str, Any]]:
    takes = {path.name: _finished(path, sync) for path in session.takes}
    course = fold(session_marks(session))
    corrections = study.corrections(session.id)
    shared: dict[str, Any] = {"session": session.id, "blinded": session.blinded}
    if (rest := course.baseline) and rest.end_s is not None:
        at_rest = asdict(rest) | asdict(take_vitals(takes[rest.take], rest.start_s, rest.end_s))
        shared |= {f"baseline_{key}": value for key, value in at_rest.items()}

    for item in study.assignment(session.id):
        answer = course.answers.get(item.question.id, Answer())
        corrected = corrections.get(item.question.id, {})
        row = shared | _labels(item, session) | asdict(answer) | corrected
        row["times_corrected"] = bool(corrected)
        row["interrupted"] = answer.interrupted or answer.status == "interrupted"
        if answer.status == "answered" and answer.take:
            judgement = judge(takes[answer.take], row["question_start_s"], row["answer_end_s"])
            if sync:
                judge_sync(judgement, takes[answer.take])
            if answer.interrupted:
                judgement.fault("asked again after an interruption")
            row |= asdict(judgement) | {"faults": "; ".join(judgement.faults) or None}
            row |= asdict(take_vitals(takes[answer.take], row["answer_start_s"], row["answer_end_s"]))
        yield row


def _labels(item: Item, session: Session) -> dict[str, Any]:
    actual, claimed = (None, None) if item.assigned else (session.actual, session.claimed)
    label: Label | None = item.assigned
    if actual and claimed:
        label = "truth" if actual == claimed else "lie"
    return {
        "number": item.number,
        "question": item.question.id,
        "category": item.question.category,
        "text": item.question.text,
        "warm_up": item.warm_up,
        "assigned": item.assigned,
        "followed": item.followed,
        "reported": item.reported,
        "convincing": item.convincing,
        "actual": actual,
        "claimed": claimed,
        "label": label,
    }
