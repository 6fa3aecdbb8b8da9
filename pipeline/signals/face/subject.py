"""Which of the faces in view is the subject."""

import math
from collections import deque
from collections.abc import Callable

from pulsebooth.pipeline.signals.face.frames import Patch
from pulsebooth.pipeline.signals.face.networks import Placement

GLANCE_PERIOD_S = 1.0
_MEMORY_S = 5.0
_SEATED = 1.0  # face widths from where the subject sat


def _apart(one: Placement, other: Placement) -> float:
    """How unlike two placements are, in face widths."""
    distance = math.dist(one.centre, other.centre) / min(one.size_px, other.size_px)
    return distance + abs(math.log(one.size_px / other.size_px))


def _same(face: Placement, followed: Placement) -> bool:
    return math.dist(face.centre, followed.centre) <= followed.size_px / 2


class Room:
    """Remembers where the subject and everyone else were, so that losing one never means taking another."""

    def __init__(self, detect: Callable[[Patch], list[Placement]]) -> None:
        self.subject: Placement | None = None
        self._detect = detect
        self._seat: Placement | None = None  # where a lost subject sat, until a face is followed there again
        self._others: list[tuple[float, Placement]] = []  # with when each was seen
        self._glances: deque[tuple[float, Patch, Placement]] = deque(
            maxlen=round(_MEMORY_S / GLANCE_PERIOD_S)
        )

    def glance(self, overview: Patch, t_s: float) -> None:
        """Keep a picture while the subject is followed. Who else is in it matters only if they get lost."""
        if self.subject:
            self._glances.append((t_s, overview, self.subject))

    def back_in_seat(self, overview: Patch) -> Placement | None:
        """A face where the subject sat. The one that is followed elsewhere since then was a visitor's."""
        seat, followed = self._seat, self.subject
        if seat is None or followed is None or _apart(followed, seat) < _SEATED:
            self._seat = None
            return None
        faces = [face for face in self._detect(overview) if not _same(face, followed)]
        return next((face for face in faces if _apart(face, seat) < _SEATED), None)

    def find_subject(self, overview: Patch, t_s: float) -> Placement | None:
        """At first the largest face; later the nearest to the subject's place that is nobody else's."""
        if self._glances and self._seat is None:
            self._seat = self._glances[0][2]
        while self._glances:
            then_s, picture, was = self._glances.popleft()
            seen = self._detect(picture)
            self._note([face for face in seen if not _same(face, was)], then_s)
        subject, faces = self.subject, self._detect(overview)
        if subject is None:
            return max(faces, key=lambda face: face.size_px, default=None)

        def is_other(face: Placement) -> bool:
            return any(_apart(face, other) < _apart(face, subject) for _, other in self._others)

        free = [face for face in faces if not is_other(face)]
        self._note([face for face in faces if is_other(face)], t_s)
        return min(free, key=lambda face: _apart(face, subject), default=None)

    def _note(self, faces: list[Placement], t_s: float) -> None:
        self._others = [seen for seen in self._others if t_s - seen[0] < _MEMORY_S] + [
            (t_s, f) for f in faces
        ]
