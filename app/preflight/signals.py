"""Checks on the finger's pulse and on sound, over the last seconds in their rings."""

from collections.abc import Iterator

import numpy as np

from pulsebooth.app.preflight.findings import Finding, judged
from pulsebooth.pipeline.core.levels import FULL_SCALE, dbfs, peaks
from pulsebooth.pipeline.core.ring import Ring
from pulsebooth.pipeline.core.stream import Array

MUTED_PEAK = 1  # A live microphone's own noise is always more.
QUIET_DBFS = -50
MAX_CLIPPED_SHARE = 0.001
MIN_FINGER_SHARE = 0.9
RATE_TOLERANCE = 0.2
_MUTED_S = 1.5
_WAVE_S, _MIN_WAVE_S = 8, 4


def last_samples(ring: Ring, seconds: float) -> Array:
    return ring.read(ring.head - max(1, round(seconds * (ring.spec.rate_hz or 1))))[1]


def is_muted(ring: Ring) -> bool:
    """Whether the last seconds of sound hold nothing at all, on any channel."""
    blocks = last_samples(ring, _MUTED_S)
    enough = len(blocks) >= round(_MUTED_S * (ring.spec.rate_hz or 1))
    return enough and -MUTED_PEAK <= blocks.min() <= blocks.max() <= MUTED_PEAK


def check_sound(name: str, ring: Ring, seconds: float) -> Iterator[Finding]:
    blocks = last_samples(ring, seconds)
    for channel, peak in enumerate(peaks(blocks, (0, 1))):
        sound = blocks[:, :, channel].astype(np.float32)
        label = f"Channel {channel + 1}" if blocks.shape[2] > 1 else "The microphone"
        if peak <= MUTED_PEAK:
            remedy = "Unmute it, switch on its power, and let this program use microphones."
            yield Finding("problem", name, "level", f"{label} is dead silent.", remedy)
        elif (clipped := np.mean(np.abs(sound) >= FULL_SCALE - 2)) > MAX_CLIPPED_SHARE:
            text = f"{label} clips {clipped:.1%} of its samples."
            yield Finding("problem", name, "level", text, "Lower its gain, or move it further away.")
        else:
            level = float(dbfs(sound.std(axis=1).max()))
            remedy = "Have someone speak during the check. If they did, raise the gain."
            text = f"{label} reaches {level:.0f} dBFS."
            yield judged(name, "level", text, level >= QUIET_DBFS, remedy, "warning")


def check_oximeter(name: str, ring: Ring, seconds: float) -> Iterator[Finding]:
    recent = last_samples(ring, seconds)
    valid = recent[np.isfinite(recent["wave"]) & np.isfinite(recent["hr_bpm"])]
    remedy = "Put a warm, still finger all the way in, without nail varnish, and wait ten seconds."
    if len(valid) < MIN_FINGER_SHARE * len(recent):
        text = f"There is a finger signal only {len(valid) / len(recent):.0%} of the time."
        yield Finding("problem", name, "finger", text if len(valid) else "There is no finger signal.", remedy)
        return
    if np.ptp(valid["wave"]) == 0:
        yield Finding("problem", name, "finger", "The pulse wave is flat.", remedy)
        return
    shown_bpm = float(np.median(valid["hr_bpm"]))
    yield Finding("ok", name, "finger", f"Has a finger signal, at {shown_bpm:.0f} bpm.")
    wave_bpm = _wave_bpm(last_samples(ring, _WAVE_S)["wave"], ring.spec.rate_hz or 1)
    if wave_bpm and abs(wave_bpm - shown_bpm) > RATE_TOLERANCE * shown_bpm:
        text = f"It reports {shown_bpm:.0f} bpm, but its own pulse wave beats at {wave_bpm:.0f}."
        remedy = "Keep the hand still and check again. If it stays so, switch the oximeter off and on."
        yield Finding("warning", name, "agreement", text, remedy)


def _wave_bpm(wave: Array, rate_hz: float) -> float | None:
    if len(wave) < _MIN_WAVE_S * rate_hz:
        return None
    points = round(60 * rate_hz)  # which makes each frequency bin one beat a minute
    magnitude = np.abs(np.fft.rfft(np.nan_to_num(wave - np.nanmean(wave)) * np.hanning(len(wave)), points))
    return float(30 + np.argmax(magnitude[30:250]))
