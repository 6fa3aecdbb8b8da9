"""Supervision of live analysis, which may fall behind or die without costing a frame."""

from pulsebooth.app.engine.child import Child, Failed
from pulsebooth.app.engine.messages import AnalysisBeat, Watch
from pulsebooth.app.engine.rings import OwnedRing
from pulsebooth.app.station import LiveState
from pulsebooth.pipeline.core.clock import seconds_since
from pulsebooth.pipeline.core.ring import RingHandle
from pulsebooth.pipeline.core.stream import face_camera_name
from pulsebooth.pipeline.signals.live_streams import live_specs

_NICENESS = 10
_START_LIMIT_S = 900  # The first start fetches the models.
_HANG_LIMIT_S = 10
_RESPAWN_S = 2


class Analysis:
    def __init__(self) -> None:
        self.rings: dict[str, OwnedRing] = {}
        self._watch = Watch({}, None, {})
        self._problem: str | None = None
        self._beat: AnalysisBeat | None = None
        self.child: Child
        self._spawn()

    def state(self) -> LiveState:
        beat, watch = self._beat, self._watch
        problem = beat.problem if beat else self._problem
        share = beat.analysed_share if beat else None
        locks = beat.locks if beat else {}
        if problem:
            return LiveState("down", problem, watch.camera, watch.live_rings, share, locks)
        return LiveState(
            "running" if beat else "starting", None, watch.camera, watch.live_rings, share, locks
        )

    def watch(self, rings: dict[str, RingHandle], *, recording: bool, paused: bool) -> None:
        best = face_camera_name({name: ring.spec for name, ring in rings.items()})
        camera = self._watch.camera
        if best and best != camera and not (camera and recording):
            camera = best
            self.close()
            specs = live_specs(camera, rings[camera].spec.rate_hz)
            self.rings = {name: OwnedRing(name, spec) for name, spec in specs.items()}
        live_rings = {name: ring.handle for name, ring in self.rings.items()}
        watch = Watch(rings, camera, live_rings, recording, paused)
        if watch != self._watch:
            self.child.send(watch)
        self._watch = watch

    def tick(self) -> None:
        alive = self.child.alive
        for message in self.child.receive():
            match message:
                case AnalysisBeat():
                    self._beat, self._problem = message, None
                case Failed(problem):
                    self._beat, self._problem = None, problem
        if not alive and seconds_since(self.child.started_ns) > _RESPAWN_S:
            self.child.pipe.close()
            self._spawn()
        elif self.child.quiet_s > (_HANG_LIMIT_S if self._beat else _START_LIMIT_S):
            self.child.kill()

    def close(self) -> None:
        while self.rings:
            self.rings.popitem()[1].close()

    def _spawn(self) -> None:
        self._beat = None
        self.child = Child("analysis", f"{__package__}.analysis_process:run", niceness=_NICENESS)
        self.child.send(self._watch)
