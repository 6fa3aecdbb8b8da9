"""One recording's rows of the feature table. This is the work that a worker does."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from pulsebooth.pipeline.core.errors import PulseboothError, describe
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.derive.features.extraction import (
    BLINK_ONSET,
    SACCADE_ONSET,
    file_features,
    take_features,
)
from pulsebooth.pipeline.derive.features.pulse import take_pulse_methods
from pulsebooth.pipeline.derive.features.store import Features
from pulsebooth.pipeline.learn.pulse import CnnMethod, default_weights
from pulsebooth.pipeline.recording.take import open_take
from pulsebooth.pipeline.signals.gaze.rates import rate_over, valid_time_s
from pulsebooth.pipeline.signals.models import ModelsMissingError
from pulsebooth.pipeline.study import ddpm, descriptors, spotting
from pulsebooth.pipeline.study.cohort import LabelledRecording, Span
from pulsebooth.pipeline.study.sequences import cut

_BLINK_UNITS = ("au43", "au45")

_Count = Callable[[float, float], tuple[int, float]]
"""The events in a span, and the seconds of it in which they could have been seen."""


@dataclass(frozen=True, slots=True)
class Measured:
    columns: dict[str, Array] = field(default_factory=dict)  # one value for each span
    made_by: dict[str, str] = field(default_factory=dict)  # for each column
    pulse_methods: Features | None = None
    sequences: dict[str, Array] = field(default_factory=dict)  # spans × steps for each series, if asked for
    fault: str | None = None  # why there is nothing


def measure(recording: LabelledRecording, *, sequences: bool = False) -> Measured:
    """A recording that cannot be read is reported, so that it does not hold up the others."""
    pulse_methods = None
    cnn = CnnMethod() if recording.path.is_dir() and default_weights().exists() else None
    try:
        if recording.path.is_dir() or recording.cache is None:
            take = open_take(recording.path)
            features, pulse_methods = take_features(take), take_pulse_methods(take)
            if cnn and pulse_methods:
                cnn.add_to(pulse_methods, take)
        else:
            features = file_features(recording.path, recording.cache, recording.fps)
    except ModelsMissingError:
        raise
    except (PulseboothError, OSError) as error:
        return Measured(fault=describe(error))
    measured = Measured(pulse_methods=pulse_methods)
    spans, t_s = recording.spans, features.t_s
    series = {
        name: values for name, values in features.series.items() if name not in (SACCADE_ONSET, BLINK_ONSET)
    }
    spans_s = [(span.start_s, span.stop_s) for span in spans]
    if sequences:
        measured.sequences.update(cut(t_s, series, spans_s))
    described = descriptors.describe(t_s, series, spans_s)
    for name, statistics in described.items():
        for statistic, values in statistics.items():
            measured.columns[f"{name}_{statistic}"] = values
            measured.made_by[f"{name}_{statistic}"] = features.made_by[name]

    for name, onsets in ((ddpm.SACCADES, SACCADE_ONSET), ("blink_per_s", BLINK_ONSET)):
        if onsets in features.series:
            count = partial(_count_onsets, t_s, features.series[onsets])
            _add_rates(measured, name, count, spans, features.made_by[onsets])
    units = [name for name in series if name.startswith("au") and not name.startswith(_BLINK_UNITS)]
    units = [name for name in units if not name.endswith("_proxy")] or units
    if units:
        spotted = spotting.spot(t_s, [series[name] for name in units], recording.baseline_s)
        _add_rates(measured, ddpm.MICRO_EXPRESSIONS, spotted.count, spans, features.made_by[units[0]])
    return measured


def _count_onsets(t_s: Array, onsets: Array, start_s: float, stop_s: float) -> tuple[int, float]:
    near = slice(*np.searchsorted(t_s, [start_s - 1, stop_s + 1]))
    count = np.count_nonzero(onsets[slice(*np.searchsorted(t_s, [start_s, stop_s]))] == 1)
    return int(count), valid_time_s(t_s[near], onsets[near], start_s, stop_s)


def _add_rates(measured: Measured, name: str, count: _Count, spans: list[Span], made_by: str) -> None:
    """The rate over each response and, where there were questions, over those and over both."""

    def rate(start_s: float | None, stop_s: float) -> float:
        if start_s is None or start_s >= stop_s:
            return np.nan
        return rate_over(*count(start_s, stop_s), stop_s - start_s)

    for ending, rates in {
        "": [rate(span.start_s, span.stop_s) for span in spans],
        "_question": [rate(span.question_start_s, span.start_s) for span in spans],
        "_combined": [rate(span.question_start_s, span.stop_s) for span in spans],
    }.items():
        measured.columns[name + ending], measured.made_by[name + ending] = np.array(rates), made_by
