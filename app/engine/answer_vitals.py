"""Each answer's heart rate and saccade rate while the interview runs. They are never journalled."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pulsebooth.app.station import TakeState
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.ring import Ring
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.derive.answers.vitals import LAG_S, Vitals, take_vitals, vitals_during
from pulsebooth.pipeline.interview.progression import Course, Mark, fold
from pulsebooth.pipeline.recording.take import open_take

_UPDATE_S = 0.5
_SETTLED_S = LAG_S + 2


class AnswerVitals:
    """`by_question` holds the baseline under None."""

    def __init__(self, earlier_takes: Sequence[Path], course: Course) -> None:
        self.by_question: dict[str | None, Vitals] = {}
        self._updated_s = 0.0
        for path in earlier_takes:
            with suppress(PulseboothError):  # An interview need not wait for its last take's recovery.
                take = open_take(path)
                for question, start_s, end_s in _spans(course, path.name):
                    self.by_question[question] = take_vitals(take, start_s, end_s)

    def update(self, marks: Sequence[Mark], take: TakeState, rings: dict[str, Ring]) -> None:
        if not rings or take.elapsed_s < self._updated_s + _UPDATE_S:
            return
        since_s, self._updated_s = self._updated_s - _SETTLED_S, take.elapsed_s

        def read(name: str, field: str, from_s: float, to_s: float) -> tuple[Array, Array]:
            ring, back_s = rings[name], take.elapsed_s - from_s + 1
            stamps, samples = ring.read(
                ring.head - round(back_s * ring.spec.rate_hz) if ring.spec.rate_hz else 0
            )
            t_s = (stamps["host_ns"] - take.start_host_ns) / 1e9
            inside = (t_s >= max(0, from_s)) & (t_s < to_s)
            return t_s[inside], samples[field][inside]

        for question, start_s, end_s in _spans(fold(marks), take.path.name):
            if end_s > since_s:
                self.by_question[question] = vitals_during(read, start_s, end_s)


def _spans(course: Course, take: str) -> Iterator[tuple[str | None, float, float]]:
    if (rest := course.baseline) and rest.take == take and rest.end_s is not None:
        yield None, rest.start_s, rest.end_s
    for question, answer in course.answers.items():
        if answer.take == take and answer.answer_start_s is not None and answer.answer_end_s is not None:
            yield question, answer.answer_start_s, answer.answer_end_s
