"""Saccades found in people's eye-tracker recordings, scored against the coders who labelled them."""

import itertools
import json
import os
import subprocess
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.markdown import print_table
from benchmarks.saccades.matching import f1, pooled, spans
from pulsebooth.pipeline.core.sheets import read_sheet
from pulsebooth.pipeline.signals.gaze import steps
from pulsebooth.pipeline.signals.gaze.live import LiveSaccades
from pulsebooth.pipeline.signals.gaze.rates import runs
from pulsebooth.pipeline.signals.gaze.saccades import find_saccades
from pulsebooth.pipeline.signals.gaze.steps import EYE_TRACKER, Limits

RATE_HZ, NOISE_DEG = 90, 0.15
DRAWS, OTHER_DRAWS = range(5), range(100, 120)
SACCADE_LABEL = 2

SIGMAS = (3.3, 3.6, 3.9, 4.2)
SETTINGS = {
    "_STEP_DECAY_S": (0.014, 0.02, 0.028),
    "_SMOOTH_S": (0.35, 0.5, 0.7),
    "_DRIFT_DEG_S": (1.5, 2.5, 4.0),
    "_REFRACTORY": (1.0, 2.4),
}
"""With SIGMAS, the choices that move the score most, among which the cross-validation picks."""


class Recording(NamedTuple):
    participant: str
    t_s: np.ndarray
    gaze: np.ndarray  # yaw and pitch
    mn: list  # the saccades of each coder
    ra: list


def read_recordings(folder):
    names, recordings = ("t_s", "yaw_deg", "pitch_deg", "label_mn", "label_ra"), []
    for path in sorted(folder.glob("*.csv")):
        t_s, yaw_deg, pitch_deg, *labels = map(read_sheet(path, names).numbers, names)
        coded = [
            [(t_s[first], t_s[stop - 1]) for first, stop in zip(*runs(label == SACCADE_LABEL), strict=True)]
            for label in labels
        ]
        recordings.append(Recording(path.stem.split("_")[0], t_s, np.array([yaw_deg, pitch_deg]), *coded))
    return recordings


def linear(frames_s, t_s, axis):
    return np.interp(frames_s, t_s, axis)


def nearest(frames_s, t_s, axis):
    return axis[np.rint(np.interp(frames_s, t_s, np.arange(len(t_s)))).astype(int)]


def block_mean(frames_s, t_s, axis):
    half_s = (frames_s[1] - frames_s[0]) / 2
    return [axis[slice(*np.searchsorted(t_s, (at_s - half_s, at_s + half_s)))].mean() for at_s in frames_s]


def across_losses(frames_s, t_s, axis):
    return np.interp(frames_s, t_s[np.isfinite(axis)], axis[np.isfinite(axis)])


def noisy_traces(recordings, rate_hz=RATE_HZ, noise_deg=NOISE_DEG, resample=linear, draws=DRAWS):
    """A recording and its resampled trace, for each draw of noise."""
    traces = []
    for (number, recording), draw in itertools.product(enumerate(recordings), draws):
        random, t_s = np.random.default_rng([draw, number]), recording.t_s
        frames_s = np.arange(t_s[0] + random.random() / rate_hz, t_s[-1], 1 / rate_hz)
        axes = [resample(frames_s, t_s, axis) for axis in recording.gaze]
        traces.append((recording, np.array([frames_s, *random.normal(axes, noise_deg)])))
    return traces


def without_lost_rows(traces):
    return [(recording, trace[:, np.isfinite(trace[1])]) for recording, trace in traces]


def outcome(traces, coder="mn", **options):
    """Which of the coder's saccades were found, and which found ones are the coder's."""
    founds = [spans(find_saccades(*trace, **options)) for _, trace in traces]
    return pooled([getattr(recording, coder) for recording, _ in traces], founds)


def joined(outcomes):
    return [np.concatenate(flags) for flags in zip(*outcomes, strict=True)]


def held_out_outcome(traces):
    """Each participant is scored with the settings that are best for all the others."""
    people = [list(own) for _, own in itertools.groupby(traces, lambda pair: pair[0].participant)]
    trials = []
    for sigmas, *values in itertools.product(SIGMAS, *SETTINGS.values()):
        with patch.multiple(steps, **dict(zip(SETTINGS, values, strict=True))):
            trials.append([outcome(own, limits=Limits(EYE_TRACKER.least_deg, sigmas)) for own in people])
    return joined(
        max(trials, key=lambda trial: f1(*joined(trial[:n] + trial[n + 1 :])))[n] for n in range(len(people))
    )


def live_spans(trace):
    """The saccades that the live detector reports, and how long after its end it reports each."""
    detector = LiveSaccades(EYE_TRACKER)
    reports = [
        (span, sample[0]) for sample in zip(*trace, strict=True) for span in spans(detector.push(*sample))
    ]
    return [span for span, _ in reports], [t_s - span[1] for span, t_s in reports]


def remodnav_spans(traces):
    if not (python := os.environ.get("PULSEBOOTH_PEERS")):
        return None
    command = [python, "-I", Path(__file__).with_name("peer.py")]
    sent = json.dumps([trace.tolist() for trace in traces])
    return json.loads(subprocess.run(command, input=sent, capture_output=True, text=True, check=True).stdout)


def print_method_table(recordings):
    traces = noisy_traces(recordings)
    truths = [recording.mn for recording, _ in traces]
    live, lags_s = zip(*(live_spans(trace) for _, trace in traces), strict=True)
    remodnav = remodnav_spans([trace for _, trace in traces])
    outcomes = {
        "Pulsebooth": outcome(traces),
        "Pulsebooth, cross-validated": held_out_outcome(traces),
        "Pulsebooth, live": pooled(truths, live),
        "The paper's rule (`ddpm`)": outcome(traces, method="ddpm"),
        **({"REMoDNaV": pooled(truths, remodnav)} if remodnav else {}),
        "The second coder, RA, on the original data": pooled(
            truths, [recording.ra for recording, _ in traces]
        ),
    }
    print_table(
        f"Saccades in real gaze at {RATE_HZ} Hz with {NOISE_DEG} degrees of noise, against coder MN",
        ("Method", "F1", "Precision", "Recall"),
        (
            [name, f"{f1(hit, right):.3f}", right.mean(), hit.mean()]
            for name, (hit, right) in outcomes.items()
        ),
    )
    median_ms, late_ms = 1000 * np.percentile(np.concatenate(lags_s), [50, 95])
    print(f"\nLive reports come {median_ms:.0f} ms after a saccade ends (95th percentile {late_ms:.0f} ms).")


def _score(traces, coder="mn"):
    return f"{f1(*outcome(traces, coder)):.3f}"


def print_variant_tables(recordings):
    ways = {"Linear interpolation": linear, "Nearest sample": nearest, "Block mean": block_mean}
    traces = {name: noisy_traces(recordings, resample=way) for name, way in ways.items()}
    print_table(
        "F1 by the way of resampling",
        ("Resampling", "Lost samples empty", "Lost samples dropped", "Against coder RA"),
        (
            [name, _score(own), _score(without_lost_rows(own)), _score(own, "ra")]
            for name, own in traces.items()
        ),
    )
    print(f"\nWith blinks interpolated over: {_score(noisy_traces(recordings, resample=across_losses))}.")
    others = noisy_traces(recordings, draws=OTHER_DRAWS)
    print(f"With {len(OTHER_DRAWS)} other draws of noise: {_score(others)}.")
    noises_deg = (0, 0.15, 0.3)
    print_table(
        "F1 by rate and added noise",
        ("Rate (Hz)", *(f"{noise_deg} degrees" for noise_deg in noises_deg)),
        (
            [rate_hz, *(_score(noisy_traces(recordings, rate_hz, noise_deg)) for noise_deg in noises_deg)]
            for rate_hz in (30, 60, 90, 120, 500)
        ),
    )
