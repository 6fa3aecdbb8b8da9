"""A cohort from a study's sessions."""

from collections import Counter
from typing import Any

from pulsebooth.pipeline.core.errors import PulseboothError, describe
from pulsebooth.pipeline.derive.answers.table import session_answers
from pulsebooth.pipeline.interview.study import Study
from pulsebooth.pipeline.study.cohort import Cohort, LabelledRecording, Span
from pulsebooth.pipeline.study.dice import dice_table


def read_study(study: Study) -> Cohort:
    """Subjects go by their random session ids, so that no pseudonym reaches the results."""
    left_out, faults = Counter[str](), dict[str, str]()
    recordings: dict[tuple[str, str], LabelledRecording] = {}
    rolls = []
    for session in study.sessions():
        if reason := study.why_not_analysed(session):
            left_out[reason] += 1
            continue
        rolls.append((session.actual, session.claimed))
        try:
            answers = session_answers(study, session.id).to_pylist()
        except (PulseboothError, OSError) as error:
            faults[session.id] = describe(error)
            continue
        believed_from = study.protocol(session.protocol_version).believed_from
        for answer in answers:
            if reason := _answer_left_out(answer):
                left_out[reason] += 1
                continue
            span = Span(
                f"{session.id}/{answer['question']}",
                session.id,
                answer["label"],
                answer["answer_start_s"],
                answer["answer_end_s"],
                answer["question_start_s"],
                answer["belief"] < believed_from if answer["belief"] and session.blinded else None,
            )
            take = answer["take"]
            rest_s = (answer["baseline_start_s"], answer["baseline_end_s"])
            recording = LabelledRecording(
                session.folder / take, [], rest_s if answer["baseline_take"] == take else None
            )
            recordings.setdefault((session.id, take), recording).spans.append(span)
    return Cohort(study.name, list(recordings.values()), dict(left_out), dice_table(rolls), faults)


def check_still_included(study: Study, cohort: Cohort) -> None:
    """Analysis can take hours, and a subject who withdraws meanwhile must not reach its results."""
    included = {session.id for session in study.sessions() if not session.withdrawn}
    if any(span.subject not in included for recording in cohort.recordings for span in recording.spans):
        raise PulseboothError("A subject withdrew during the analysis, so nothing was written. Run it again.")


def _answer_left_out(answer: dict[str, Any]) -> str | None:
    reasons = {
        "Warm-up questions": answer["warm_up"],
        "Questions with no answer": answer["status"] != "answered",
        "Answers with no label": answer["label"] is None,
        "Answers not given as instructed": answer["followed"] is False,
        "Answers whose recording is unusable": answer["quality"] == "unusable",
    }
    return next((reason for reason, applies in reasons.items() if applies), None)
