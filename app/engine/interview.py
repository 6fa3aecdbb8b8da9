"""The open study and the running interview. A take with a subject can start only here, after consent."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pulsebooth.app.engine.answer_vitals import AnswerVitals
from pulsebooth.app.engine.recording import Recording
from pulsebooth.app.station import InterviewState
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.ring import Ring
from pulsebooth.pipeline.derive.answers.marks import session_marks
from pulsebooth.pipeline.interview.progression import Mark, MarkKind, Position, fold, position
from pulsebooth.pipeline.interview.protocol import Protocol
from pulsebooth.pipeline.interview.session import Session
from pulsebooth.pipeline.interview.study import Study
from pulsebooth.pipeline.recording.manifest import Purpose

StartTake = Callable[[Path, Purpose, str, float], Recording]


@dataclass(slots=True)
class _Running:
    study: Study
    session: Session
    protocol: Protocol
    script: list[str]
    take: Recording
    docked: bool
    marks: list[Mark]
    vitals: AnswerVitals

    @property
    def position(self) -> Position:
        return position(fold(self.marks), self.script, self.protocol)

    def journal(self, kind: MarkKind, pressed_host_ns: int, rating: int | None = None) -> Mark:
        index = self.position.index
        question = None if index is None else self.script[index]
        self.take.mark(
            {"type": "mark", "host_ns": pressed_host_ns, "kind": kind, "question": question, "rating": rating}
        )
        t_s = (pressed_host_ns - self.take.state().start_host_ns) / 1e9
        self.marks.append(Mark(kind, question, t_s, self.take.path.name, rating))
        return self.marks[-1]


class Interviews:
    """The engine calls every method under its lock."""

    def __init__(self, start_take: StartTake, *, demo: bool) -> None:
        self.study: Study | None = None
        self._start_take = start_take
        self._demo = demo
        self._held = ExitStack()
        self._running: _Running | None = None

    def state(self) -> InterviewState:
        folder = self.study.folder if self.study else None
        if not (running := self._running) or running.take.phase != "recording":
            return InterviewState(folder)
        vitals = dict(running.vitals.by_question)
        return InterviewState(folder, running.session.id, running.docked, tuple(running.marks), vitals)

    def open_study(self, folder: Path) -> Study:
        study = Study(folder)
        if not self.study or study.folder != self.study.folder:
            held = ExitStack()
            held.enter_context(study.lock())
            self.close()
            self._held = held
        self.study = study
        return study

    def start(self, session_id: str, docked: bool, preflight: dict[str, Any] | None) -> Path:
        if not (study := self.study):
            raise PulseboothError("No study is open. Open one on the Study page.")
        session = study.session(session_id)
        if self._demo and not session.rehearsal:
            raise PulseboothError("The demo's devices are simulated, so it records only rehearsals.")
        self.tick({})
        protocol, marks = study.protocol(session.protocol_version), session_marks(session)
        script = [question.id for question in study.script(session.id)]
        course = fold(marks)
        vitals = AnswerVitals(session.takes, course)
        answered = sum(answer.status == "answered" for answer in course.answers.values())
        to_come = 1 - answered / len(script)
        # An operator who overrode the preflight has been told about the disk, and has a subject waiting.
        planned_s = 0 if preflight and preflight.get("override") else protocol.planned_s * to_come
        with study.new_take(session.id, blinded=not docked) as path:
            take = self._start_take(path, "demo" if session.rehearsal else "interview", session.id, planned_s)
        self._running = _Running(study, session, protocol, script, take, docked, marks, vitals)
        if marks:
            self._running.journal("resume", take.state().start_host_ns)
        if preflight:
            take.note({**preflight, "type": "preflight"})
        return path

    def step(self, kind: MarkKind, seen: int, pressed_host_ns: int, rating: int | None) -> None:
        running = self._recording()
        if seen != sum(mark.kind != "note" for mark in running.marks):
            return
        ratings = range(1, len(running.protocol.belief_scale) + 1) if kind == "rating" else [None]
        if kind not in running.position.allowed or rating not in ratings:
            raise PulseboothError("That step is not possible at this point of the interview.")
        running.journal(kind, pressed_host_ns, rating)

    def note(self, text: str, pressed_host_ns: int) -> None:
        running = self._recording()
        running.study.add_note(running.session.id, running.journal("note", pressed_host_ns).question, text)

    def tick(self, live_rings: dict[str, Ring]) -> None:
        """Follow the answers' vitals. A take that stops after the last question ends the interview."""
        if not (running := self._running):
            return
        if running.take.phase == "recording":
            running.vitals.update(running.marks, running.take.state(), live_rings)
            return
        self._running = None
        if running.position.phase == "done":
            running.study.end_interview(running.session.id)

    def close(self) -> None:
        self.tick({})
        self._held.close()
        self.study = None

    def _recording(self) -> _Running:
        if not self._running or self._running.take.phase != "recording":
            raise PulseboothError("No interview is being recorded, so there is nothing to mark.")
        return self._running
