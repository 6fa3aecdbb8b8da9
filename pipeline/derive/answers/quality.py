"""Whether a stretch of a take can be used, from its tables and sound alone. No video is decoded."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pulsebooth.pipeline.derive.answers.vitals import known_mean
from pulsebooth.pipeline.interview.session import Quality
from pulsebooth.pipeline.recording.take import Stream, Take
from pulsebooth.pipeline.signals.live_streams import LIVE_FACE

MOST_LOST = 0.25
"""Of the main camera, or of every microphone. Any smaller loss, or any loss elsewhere, is a gap."""
LEAST_FACE = 0.5
FULL_COVER = 0.9
SILENT_DBFS = -70
QUIET_DBFS = -45
MOST_CLIPPED = 0.001
_LEVEL_WINDOW_S = 0.1


@dataclass(slots=True)
class Judgement:
    quality: Quality = "usable"
    faults: list[str] = field(default_factory=list)
    lost_share: float | None = None
    sync_error_ms: float | None = None
    face_share: float | None = None
    oximeter_share: float | None = None
    oximeter_hr_bpm: float | None = None
    audio_dbfs: float | None = None

    def fault(self, text: str, *, fatal: bool = False) -> None:
        self.faults.insert(0 if fatal else len(self.faults), text)
        self.quality = "unusable" if fatal or self.quality == "unusable" else "gaps"


def judge(take: Take, start_s: float, stop_s: float) -> Judgement:
    """All but sync. What could not be checked is a fault too: `usable` means that everything was."""
    stop_s = max(stop_s, start_s + _LEVEL_WINDOW_S)
    judgement = Judgement()
    for check in (_losses, _oximeter, _sound, _face):
        check(judgement, take, start_s, stop_s)
    return judgement


def overall(qualities: Sequence[Quality | None]) -> Quality:
    """A session's verdict from its questions', where None stands for one without an answer."""
    if all(quality == "usable" for quality in qualities):
        return "usable"
    return "gaps" if 2 * sum(q in ("usable", "gaps") for q in qualities) >= len(qualities) else "unusable"


def _lost_share(stream: Stream, rate_hz: float, start_s: float, stop_s: float) -> float:
    lost = sum(
        gap.lost * overlap_s / (gap.end_s - gap.start_s)
        for gap in stream.gaps
        if (overlap_s := min(stop_s, gap.end_s) - max(start_s, gap.start_s)) > 0
    )
    return min(1.0, lost / rate_hz / (stop_s - start_s))


def _losses(judgement: Judgement, take: Take, start_s: float, stop_s: float) -> None:
    shares = {
        name: _lost_share(stream, stream.spec.rate_hz, start_s, stop_s)
        for name, stream in take.streams.items()
        if stream.spec.rate_hz
    }
    cameras = [stream.name for stream in take.of_kind("camera")]
    main = [stream.spec.device.get("camera") for stream in take.of_kind("live")] + cameras
    microphones = [stream.name for stream in take.of_kind("audio")]
    deaf = all(shares[name] > MOST_LOST for name in microphones)
    for name, share in shares.items():
        if share:
            vital = name in main[:1] or (deaf and name in microphones)
            amount = f"{share:.0%}" if share >= 0.01 else "under 1%"
            judgement.fault(f"{name} lost {amount}", fatal=vital and share > MOST_LOST)
    for name in take.manifest.rig:
        if name not in take.streams:
            judgement.fault(f"{name} never started")
            shares[name] = 1.0
    judgement.lost_share = max(shares.values(), default=None)


def _face(judgement: Judgement, take: Take, start_s: float, stop_s: float) -> None:
    if faces := take.live(LIVE_FACE):
        boxes = faces.paged("box")[faces.paged_t_s.between(start_s, stop_s)]
        judgement.face_share = known_mean(np.isfinite(boxes[:, 0]))
    if (share := judgement.face_share) is None:
        if take.of_kind("camera"):
            judgement.fault("face not checked")
    elif share < FULL_COVER:
        judgement.fault(f"face seen {share:.0%} of the time", fatal=share < LEAST_FACE)


def _oximeter(judgement: Judgement, take: Take, start_s: float, stop_s: float) -> None:
    for stream in take.of_kind("oximeter")[:1]:
        hr_bpm = stream.paged("hr_bpm")[stream.paged_t_s.between(start_s, stop_s)]
        arrived = 1 - _lost_share(stream, stream.spec.rate_hz or 1, start_s, stop_s)
        judgement.oximeter_hr_bpm = known_mean(hr_bpm)
        judgement.oximeter_share = share = arrived * (known_mean(np.isfinite(hr_bpm)) or 0.0)
        if share < FULL_COVER:
            judgement.fault(f"oximeter valid {share:.0%} of the time")


def _sound(judgement: Judgement, take: Take, start_s: float, stop_s: float) -> None:
    levels = []
    for stream in take.of_kind("audio"):
        sound = np.ascontiguousarray(stream.sound(start_s, stop_s).T, np.float32) / 32768
        channels, length = sound.shape
        window = min(length, round(_LEVEL_WINDOW_S * stream.spec.audio_rate_hz))
        windows = sound[:, : length // window * window].reshape(channels, -1, window)
        levels.append(10 * np.log10(max(float(windows.var(axis=2).max()), 1e-10)))
        if np.count_nonzero(np.abs(sound) > 0.999) > MOST_CLIPPED * sound.size:
            judgement.fault(f"{stream.name} clipped")
    if levels:
        judgement.audio_dbfs = level = float(max(levels))
        if level < QUIET_DBFS:
            judgement.fault(
                "no sound" if level < SILENT_DBFS else "sound very quiet", fatal=level < SILENT_DBFS
            )


def judge_sync(judgement: Judgement, take: Take) -> None:
    """Add what the take's alignment says, which holds for all its answers."""
    judgement.sync_error_ms = take.alignment.error_ms if take.alignment else None
    if not take.of_kind("beacon"):
        return
    unmeasured = []
    for name, stream in take.streams.items():
        if stream.spec.kind in ("camera", "thermal", "audio"):
            aligned = take.alignment.streams.get(name) if take.alignment else None
            if aligned is None or aligned.error_ms is None:
                unmeasured.append(name)
            elif aligned.error_ms > 1000 / (stream.spec.rate_hz or 1):
                judgement.fault(f"sync of {name} only within {aligned.error_ms:.0f} ms")
    if unmeasured:
        judgement.fault(f"sync not measured for {', '.join(unmeasured)}")
