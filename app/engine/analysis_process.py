"""The analysis process: camera frames to face, pulse and saccade streams. It skips frames rather than lag."""

from collections import deque

import cv2
import numpy as np

from pulsebooth.app.engine.child import BEAT_S
from pulsebooth.app.engine.messages import AnalysisBeat, Watch
from pulsebooth.app.pipe import Pipe
from pulsebooth.pipeline.core.clock import host_ns, seconds_since
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.ring import Ring
from pulsebooth.pipeline.core.stream import UNKNOWN, Array, Stamp
from pulsebooth.pipeline.signals.face.tracker import FaceTracker
from pulsebooth.pipeline.signals.gaze.live import LiveSaccades
from pulsebooth.pipeline.signals.live_streams import LIVE_FACE, LIVE_PULSE, LIVE_SACCADES
from pulsebooth.pipeline.signals.pulse.live import LivePulse
from pulsebooth.pipeline.signals.sync.live import BeaconLock

_MAX_LAG_S = 0.25
_REPLAY_S = 30


class _FrameClock:
    """Frame times free of arrival jitter: the camera's own clock, where it has one, pinned to the host's."""

    def __init__(self) -> None:
        self._epoch: int | None = None
        self._offset_ns = 0
        self._last_ns = 0

    def time_s(self, stamp: np.void) -> float:
        arrival_ns, device_ns = int(stamp["host_ns"]), int(stamp["device_ns"])
        if device_ns != UNKNOWN and stamp["epoch"] != self._epoch:
            self._epoch, self._offset_ns = stamp["epoch"], max(arrival_ns, self._last_ns) - device_ns
        self._last_ns = max(
            self._last_ns + 1000, arrival_ns if device_ns == UNKNOWN else device_ns + self._offset_ns
        )
        return self._last_ns / 1e9


class _CameraAnalysis:
    def __init__(self, watch: Watch, camera: str, tracker: FaceTracker) -> None:
        self.camera = camera
        self._frames = Ring(watch.rings[camera])
        self._out = {name: Ring(handle, writable=True) for name, handle in watch.live_rings.items()}
        self._pixel_format = self._frames.spec.pixel_format or ""
        self._channels = 3 if self._frames.spec.colour else 1
        self.rate_hz = self._frames.spec.rate_hz or 30
        self._tracker = tracker
        self._clock = _FrameClock()
        self._pulse = LivePulse()
        self._saccades = LiveSaccades()
        self._analysed: deque[int] = deque(maxlen=round(2 * self.rate_hz) + 2)
        # What an earlier analysis measured is still in its ring, so the reading carries on where it was.
        faces = self._out[LIVE_FACE]
        for stamp, face in zip(*faces.read(faces.head - round(_REPLAY_S * self.rate_hz)), strict=True):
            self._estimate(self._clock.time_s(stamp), face)
        self._seq = self._frames.head

    @property
    def analysed_share(self) -> float | None:
        seqs = self._analysed
        return len(seqs) / (seqs[-1] - seqs[0] + 1) if seqs else None

    def step(self) -> bool:
        """Analyse the next frame. False if there is none yet."""
        head = self._frames.head
        if head - self._seq > _MAX_LAG_S * self.rate_hz + 1:
            self._seq = head - 1
        if not (found := self._frames.peek(self._seq)):
            return False
        stamp, image = found
        t_s = self._clock.time_s(stamp)
        face = self._tracker.track(image, self._pixel_format, t_s)
        if self._frames.holds(self._seq):
            self._analysed.append(self._seq)
            about = Stamp(int(stamp["host_ns"]), int(stamp["device_ns"]), int(stamp["device_count"]))
            self._publish(LIVE_FACE, about, face, int(stamp["epoch"]))
            for name, age_s, record in self._estimate(t_s, face):
                self._publish(name, Stamp(about.host_ns - round(age_s * 1e9)), record)
        self._seq += 1
        return True

    def _estimate(self, t_s: float, face: Array) -> list[tuple[str, float, object]]:
        """What this frame completes: each record with its stream, and how long ago it happened."""
        results: list[tuple[str, float, object]] = []
        for found in self._saccades.push(t_s, float(face["gaze_yaw_deg"]), float(face["gaze_pitch_deg"])):
            sizes = [found[name] for name in ("amplitude_deg", "peak_deg_s", "direction_deg")]
            onset_s = float(found["onset_s"])
            results.append((LIVE_SACCADES, t_s - onset_s, (found["offset_s"] - onset_s, *sizes)))
        skin = face["quarter_rgb"][:, : self._channels]
        if reading := self._pulse.add(t_s, skin, face["box"], face["corner_level"]):
            rate = self._saccades.rate_per_min
            record = (reading.hr_bpm, reading.quality, np.nan if rate is None else rate, reading.wave)
            results.append((LIVE_PULSE, t_s - reading.t_s, record))
        return results

    def _publish(self, name: str, stamp: Stamp, record: object, epoch: int = 0) -> None:
        self._out[name].claim()[...] = record
        self._out[name].publish(stamp, epoch)


def run(pipe: Pipe) -> None:
    cv2.setNumThreads(0)
    tracker, problem = None, None
    try:
        tracker = FaceTracker()
    except PulseboothError as error:
        problem = f"There is no live heart rate or gaze, but recording works. {error}"
    analysis: _CameraAnalysis | None = None
    beat_ns, recording, paused = 0, False, False
    beacon, followed = BeaconLock({}), set[str]()
    while True:
        if seconds_since(beat_ns) >= BEAT_S:
            beat_ns = host_ns()
            locks = beacon.update()
            if tracker and analysis and (lock := locks.get(analysis.camera)) and lock.box:
                tracker.keep_out = [lock.box]
            states: dict[str, str] = {name: lock.state for name, lock in locks.items()}
            pipe.send(AnalysisBeat(analysis.analysed_share if analysis else None, problem, states))
        if pipe.poll(BEAT_S if paused or not analysis else 0 if analysis.step() else 0.5 / analysis.rate_hz):
            watch: Watch = pipe.recv()
            while pipe.poll():  # The rings of an older order may be closed already.
                watch = pipe.recv()
            if tracker and watch.recording and not recording:
                tracker.choose_again()  # The face that it found first may have been the operator's.
            recording, paused = watch.recording, watch.paused
            if (blocks := {handle.name for handle in watch.rings.values()}) != followed:
                beacon, followed = BeaconLock({name: Ring(h) for name, h in watch.rings.items()}), blocks
            if tracker and watch.camera and (not analysis or analysis.camera != watch.camera):
                analysis = _CameraAnalysis(watch, watch.camera, tracker)
