"""Where an interview stands, as a pure fold over its marks.

Marks carry question ids and never labels, so anyone may see them. Nothing else is state: a new window, or a
new take after a crash, folds the same marks and stands at the same question.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pulsebooth.pipeline.interview.protocol import Protocol

MarkKind = Literal[
    "baseline_start",
    "baseline_end",
    "question_start",
    "answer_start",
    "answer_end",
    "rating",
    "repeat",
    "skip",
    "decline",
    "undo",
    "resume",
    "note",
]
Phase = Literal["before_baseline", "baseline", "ready", "asking", "answering", "rating", "done"]
Status = Literal["answered", "declined", "skipped", "interrupted", "not_asked"]

BOUNDARIES = ("question_start_s", "answer_start_s", "answer_end_s")

ADVANCE: dict[Phase, MarkKind] = {
    "before_baseline": "baseline_start",
    "baseline": "baseline_end",
    "ready": "question_start",
    "asking": "answer_start",
    "answering": "answer_end",
}
"""The mark that the one key, or the pedal, makes in each phase."""

_OTHERS: dict[Phase, tuple[MarkKind, ...]] = {
    "baseline": ("repeat",),
    "ready": ("skip", "decline"),
    "asking": ("repeat", "skip", "decline"),
    "answering": ("repeat", "skip", "decline"),
    "rating": ("rating", "repeat", "decline"),
}


@dataclass(frozen=True, slots=True)
class Mark:
    kind: MarkKind
    question: str | None
    t_s: float  # on the clock of its take
    take: str = ""
    rating: int | None = None


@dataclass(frozen=True, slots=True)
class Span:
    take: str
    start_s: float
    end_s: float | None = None


@dataclass(frozen=True, slots=True)
class Answer:
    """The last attempt at one question."""

    status: Status = "not_asked"
    take: str | None = None
    question_start_s: float | None = None
    answer_start_s: float | None = None
    answer_end_s: float | None = None
    belief: int | None = None
    repeats: int = 0  # earlier attempts
    interrupted: bool = False  # A take ended during an attempt, so the subject has heard it before.


@dataclass(slots=True)
class Course:
    baseline: Span | None = None
    answers: dict[str, Answer] = field(default_factory=dict)
    marks: list[Mark] = field(default_factory=list)  # those that stand: no undo, and nothing undone
    running: bool = False  # The baseline or an attempt has begun and not ended.

    @property
    def last_step(self) -> Mark | None:
        """The mark that undo would take back. Marks of an earlier take stand."""
        last = next((mark for mark in reversed(self.marks) if mark.kind != "note"), None)
        return last if last and last.kind != "resume" else None


@dataclass(frozen=True, slots=True)
class Position:
    phase: Phase
    index: int | None  # into the script; None before the first question and after the last
    allowed: frozenset[MarkKind]


def marks_in(events: Iterable[Mapping[str, Any]], take: str = "") -> list[Mark]:
    """The interview's marks among a take's events."""
    return [
        Mark(event["kind"], event.get("question"), event["t_s"], take, event.get("rating"))
        for event in events
        if event["type"] == "mark" and "kind" in event
    ]


def fold(marks: Iterable[Mark]) -> Course:
    course = Course()
    for mark in marks:
        if mark.kind != "undo":
            course.marks.append(mark)
        elif last := course.last_step:
            course.marks = [other for other in course.marks if other is not last]
    for mark in course.marks:
        _apply(course, mark)
    return course


def _apply(course: Course, mark: Mark) -> None:
    if mark.kind == "note":
        return
    course.running = mark.kind in ("baseline_start", "question_start", "answer_start")
    if mark.kind == "baseline_start":
        course.baseline = Span(mark.take, mark.t_s)
    elif mark.kind == "baseline_end" and course.baseline:
        course.baseline = replace(course.baseline, end_s=mark.t_s)
    elif mark.question is not None and mark.kind != "resume":
        course.answers[mark.question] = _after(course.answers.get(mark.question, Answer()), mark)


def _after(answer: Answer, mark: Mark) -> Answer:
    # An attempt counts as interrupted until it ends, which is what it is if the marks stop here.
    match mark.kind:
        case "question_start":
            repeats = answer.repeats + (answer.question_start_s is not None)
            interrupted = answer.interrupted or answer.status == "interrupted"
            return Answer("interrupted", mark.take, mark.t_s, repeats=repeats, interrupted=interrupted)
        case "answer_start":
            return replace(answer, answer_start_s=mark.t_s)
        case "answer_end":
            return replace(answer, status="answered", answer_end_s=mark.t_s)
        case "rating":
            return replace(answer, belief=mark.rating)
        case "repeat":
            return Answer(repeats=answer.repeats + 1, interrupted=answer.interrupted)
        case _:
            return replace(answer, status="skipped" if mark.kind == "skip" else "declined")


def position(course: Course, script: Sequence[str], protocol: Protocol) -> Position:
    """Where the course stands in a script of question ids, and which marks may come next."""
    phase, index = _phase(course, script, protocol)
    allowed: set[MarkKind] = {"note", *_OTHERS.get(phase, ())}
    if phase in ADVANCE:
        allowed.add(ADVANCE[phase])
    if course.last_step:
        allowed.add("undo")
    return Position(phase, index, frozenset(allowed))


def _phase(course: Course, script: Sequence[str], protocol: Protocol) -> tuple[Phase, int | None]:
    if protocol.baseline_s and (course.baseline is None or course.baseline.end_s is None):
        return ("baseline" if course.running else "before_baseline"), None
    for index, question in enumerate(script):
        answer = course.answers.get(question, Answer())
        if answer.status in ("not_asked", "interrupted"):
            if not course.running:
                return "ready", index
            return ("asking" if answer.answer_start_s is None else "answering"), index
        if protocol.belief_scale and answer.status == "answered" and answer.belief is None:
            return "rating", index
    return "done", None
