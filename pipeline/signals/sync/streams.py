"""Aligning all the streams of a rig, and saying how well that went."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from pulsebooth.pipeline.core.alignment import Alignment, Box, StreamAlignment
from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.signals.sync.arrival import Run
from pulsebooth.pipeline.signals.sync.fit import SIGMAS, Fit
from pulsebooth.pipeline.signals.sync.follow import PROBES, follow_light, follow_tone
from pulsebooth.pipeline.signals.sync.light import Trace, find_spots, sample_changes, spot_in
from pulsebooth.pipeline.signals.sync.timeline import (
    Recorded,
    Timeline,
    filmed_timeline,
    reported_timeline,
    stretches,
)
from pulsebooth.pipeline.signals.sync.tone import SOUND_M_S

FIRMWARE_S = 20e-6  # how late the beacon may switch a pin
UNKNOWN_DISTANCE_M, DISTANCE_ERROR_M = 1.0, 0.01
FOLLOW_S = 10.0
SHUTTER_NOTE = "Taking the beacon's shutter to be half open when its lights switch."
ROW_NOTE = "With a rolling shutter this holds at the beacon's row only: set row_time_us."


@dataclass(frozen=True, slots=True)
class _Measurement:
    fits: list[list[Fit]]  # for each run
    note: str = ""
    extra_delay_s: float = 0.0
    extra_error_s: float = 0.0
    box: Box | None = None


def align_streams(
    streams: Mapping[str, Recorded], boxes: Mapping[str, Box], progress: Progress = silent
) -> Alignment:
    """Align every stream. `boxes` say where the beacon is in the cameras that are not to be searched."""
    beacon = next((stream for stream in streams.values() if stream.spec.kind == "beacon"), None)
    timeline = reported_timeline(beacon) if beacon else []
    for camera in streams.values():
        if not timeline and camera.spec.pixel_format and camera.runs:
            with suppress(PulseboothError):  # A damaged frame: another camera may do.
                timeline = filmed_timeline(camera)
    distance_m = beacon.spec.device.get("microphone_distance_m") if beacon else None

    def align(name: str) -> StreamAlignment:
        stream = streams[name]
        if stream.spec.kind == "beacon":
            result = _as_arrived(stream, "Its reports put the edges on the take's clock.")
            result.status = "reference" if stream.runs else "not measured"
        elif stream.spec.device.get("host_clock"):
            result = _as_arrived(stream, "Its stamps come with LSL's clock correction, and are kept.")
            result.status, result.drift_ppm = "assumed", None
        elif not (stream.spec.pixel_format or stream.spec.kind == "audio"):
            result = _as_arrived(stream, "It cannot sense the beacon, so its own delay is taken as zero.")
            result.status = "assumed"
        elif not any(any(stretches(timeline, run)) for run in stream.runs):
            result = _as_arrived(stream, "The beacon did not play two edges while it was recorded.")
        else:
            try:
                if stream.spec.kind == "audio":
                    result = _report(stream, timeline, _listen(stream, timeline, distance_m))
                else:
                    result = _report(stream, timeline, _watch(stream, timeline, boxes.get(name)))
            except PulseboothError as error:  # A damaged file must not cost the other streams their result.
                result = _as_arrived(stream, str(error))
        if name in boxes:
            result.box, result.box_corrected = boxes[name], True
        return result

    results: dict[str, StreamAlignment] = {}
    with ThreadPoolExecutor() as pool:
        for name, result in zip(streams, pool.map(align, streams), strict=True):
            results[name] = result
            progress(len(results), len(streams))
    return Alignment(streams=results)


def _watch(stream: Recorded, timeline: Timeline, box: Box | None) -> _Measurement:
    due = [list(stretches(timeline, run)) for run in stream.runs]
    edges_s = np.concatenate([stretch.edges_s for parts in due for stretch in parts])
    on = np.concatenate([stretch.on for parts in due for stretch in parts])
    thermal = stream.spec.kind == "thermal"
    changes, step, picks = sample_changes(stream.film(stream.runs), edges_s, on)
    spots = [spot_in(box, changes, step, thermal)] if box else find_spots(changes, step, thermal)
    for spot in filter(None, spots):
        follow = partial(follow_light, shown_s=edges_s[picks[spot.shown]], every_edge=thermal)
        fits = [
            [fit for stretch in parts if (fit := follow(Trace(stream.film([run]), spot), stretch))]
            for run, parts in zip(stream.runs, due, strict=True)
        ]
        if any(fits):
            row_s = (stream.spec.device.get("row_time_us") or 0) / 1e6
            note = SHUTTER_NOTE if thermal else "" if row_s else ROW_NOTE
            after_middle_s = (spot.row - (stream.spec.shape[0] - 1) / 2) * row_s
            return _Measurement(fits, note, after_middle_s, row_s * step / 4, spot.box)
    return _Measurement([], "The beacon was not seen. If it is in the picture, draw its box.")


def _listen(stream: Recorded, timeline: Timeline, distance_m: float | None) -> _Measurement:
    fits = []
    for run in stream.runs:
        rate_hz = stream.spec.audio_rate_hz * run.nominal_s_per_tick / run.s_per_tick

        def sound_from(
            start_s: float, stop_s: float, run: Run = run, rate_hz: float = rate_hz
        ) -> tuple[float, Array]:
            row = max(0, int(np.searchsorted(run.t_s, start_s)) - 1)
            return run.t_s[row], stream.sound(run.rows[row], max(0, round((stop_s - run.t_s[row]) * rate_hz)))

        fits.append(
            [fit for part in stretches(timeline, run) if (fit := follow_tone(sound_from, rate_hz, part))]
        )
    if not any(fits):
        return _Measurement([], "The beacon's tone was not heard. Put its sounder nearer the microphone.")
    if distance_m is None:
        note = f"Taking the sounder to be up to {2 * UNKNOWN_DISTANCE_M:g} m away: set microphone_distance_m."
        return _Measurement(fits, note, -UNKNOWN_DISTANCE_M / SOUND_M_S, UNKNOWN_DISTANCE_M / SOUND_M_S)
    return _Measurement(fits, "", -distance_m / SOUND_M_S, DISTANCE_ERROR_M / SOUND_M_S)


def _report(stream: Recorded, timeline: Timeline, measurement: _Measurement) -> StreamAlignment:
    expected = sum(len(played.edges_s) for played in timeline)
    every_fit = [fit for fits in measurement.fits for fit in fits]
    if not every_fit:
        return _as_arrived(stream, measurement.note).model_copy(update={"edges_expected": expected})
    best = min(every_fit, key=lambda fit: fit.bound_s)
    usual_s = float(best.delay_s.mean())
    pieces, bounds_s, note = [], [], measurement.note
    for run, fits in zip(stream.runs, measurement.fits, strict=True):
        # Where the beacon gave nothing better, the delay is taken to be as elsewhere.
        carried_s = best.bound_s + 2 * SIGMAS * run.slack_s + 0.002 + 0.05 / len(run.rows)
        fits = [fit for fit in fits if fit.bound_s <= carried_s or fit.used >= PROBES]
        knots_s = np.unique(np.concatenate([run.t_s[[0, -1]], *(fit.knots_s for fit in fits)]))
        knots_s = knots_s if len(knots_s) > 1 else np.repeat(knots_s, 2)
        delay_s = np.full(len(knots_s), usual_s)
        if fits:
            known = np.concatenate([[fit.knots_s, fit.delay_s] for fit in fits], 1)
            delay_s = np.interp(knots_s, *known)
        bounds_s += [fit.bound_s + run.jitter_s for fit in fits]
        if not fits or np.ptp(run.t_s) - sum(np.ptp(fit.knots_s) for fit in fits) > FOLLOW_S:
            bounds_s.append(carried_s + run.jitter_s)
            note = (
                f"Part of the take has no edges and keeps the delay of the rest. {measurement.note}".strip()
            )
        pieces += run.pieces(knots_s, delay_s + measurement.extra_delay_s)
    longest = max(stream.runs, key=lambda run: len(run.rows))
    tilt = (best.delay_s[-1] - best.delay_s[0]) / np.ptp(best.knots_s)
    return StreamAlignment(
        pieces=pieces,
        status="measured",
        error_ms=_round_up((max(bounds_s) + FIRMWARE_S + measurement.extra_error_s) * 1e3),
        offset_ms=round((usual_s + measurement.extra_delay_s) * 1e3, 3),
        drift_ppm=_drift_ppm(longest, tilt),
        edges_used=sum(fit.used for fit in every_fit),
        edges_expected=expected,
        box=measurement.box,
        note=note,
        residuals=[residual for fit in every_fit for residual in fit.residuals],
    )


def _as_arrived(stream: Recorded, note: str) -> StreamAlignment:
    """The stream's own clock, laid along its earliest arrivals."""
    pieces = []
    for run in stream.runs:
        knots_s, delay_s = run.t_s[[0, -1]], np.zeros(2)
        uneven = run.column == "seq" or stream.spec.kind == "oximeter"
        if uneven and (parts := int(np.ptp(run.t_s) / FOLLOW_S)) > 1:
            # One line cannot follow a cheap oscillator, or a count that misses lost samples.
            knots_s = run.t_s[np.linspace(0, len(run.t_s) - 1, min(parts + 1, len(run.t_s))).astype(int)]
            late_s = stream.arrival_s[run.rows.start : run.rows.stop] - run.t_s
            around = np.searchsorted(run.t_s, knots_s[:, None] + [-FOLLOW_S / 2, FOLLOW_S / 2])
            delay_s = -np.array([late_s[start:stop].min() - late_s.min() for start, stop in around])
        pieces += run.pieces(knots_s, delay_s)
    longest = max(stream.runs, key=lambda run: len(run.rows), default=None)
    return StreamAlignment(pieces=pieces, drift_ppm=_drift_ppm(longest) if longest else None, note=note)


def _drift_ppm(run: Run, tilt: float = 0.0) -> float | None:
    if run.column == "host_ns" or len(run.rows) < 2:
        return None
    return round((run.nominal_s_per_tick / run.s_per_tick / (1 - tilt) - 1) * 1e6, 1)


def _round_up(value: float) -> float:
    """To two significant figures."""
    digits = 1 - math.floor(math.log10(value))
    return round(math.ceil(value * 10.0**digits) / 10.0**digits, digits)
