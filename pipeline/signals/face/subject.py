"""Which of the faces in view is the subject."""

import math
from collections import deque
from collections.abc import Callable

from pulsebooth.pipeline.signals.face.frames import Patch
from pulsebooth.pipeline.signals.face.networks import Placement

GLANCE_PERIOD_S = 1.0
_MEMORY_S = 5.0


def _apart(one: Placement, other: Placement) -> float:
    """How unlike two placements are, in face widths."""
    distance = math.dist(one.centre, other.centre) / min(one.size_px, other.size_px)
    return distance + abs(math.log(one.size_px / other.size_px))


class Room:
    """Remembers where the subject and everyone else were, so that losing one never means taking another."""

    def __init__(self, detect: Callable[[Patch], list[Placement]]) -> None:
        self.subject: Placement | None = None
        self._detect = detect
        self._others: list[tuple[float, Placement]] = []  # with when each was seen
        self._glances: deque[tuple[float, Patch, Placement]] = deque(
            maxlen=round(_MEMORY_S / GLANCE_PERIOD_S)
        )

    def glance(self, overview: Patch, t_s: float) -> None:
        """Keep a picture while the subject is followed. Who else is in it matters only if they get lost."""
        if self.subject:
            self._glances.append((t_s, overview, self.subject))

    def find_subject(self, overview: Patch, t_s: float) -> Placement | None:
        """At first the largest face; later the nearest to the subject's place that is nobody else's."""
        while self._glances:
            then_s, picture, was = self._glances.popleft()
            seen = self._detect(picture)
            self._note(
                [face for face in seen if math.dist(face.centre, was.centre) > was.size_px / 2], then_s
            )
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
