"""A cohort's feature table: one row for each answer or clip."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.derive.features.pulse import OXIMETER
from pulsebooth.pipeline.derive.features.store import Features
from pulsebooth.pipeline.signals.pulse.evaluation import Score, pooled_score
from pulsebooth.pipeline.signals.pulse.rates import Rates
from pulsebooth.pipeline.study.cohort import Cohort, LabelledRecording, Span
from pulsebooth.pipeline.study.dataset import Dataset
from pulsebooth.pipeline.study.measuring import Measured, measure
from pulsebooth.pipeline.study.sequences import join
from pulsebooth.pipeline.study.workers import run_all


@dataclass(frozen=True, slots=True)
class FeatureTable:
    data: Dataset
    spans: list[Span]  # one for each row
    made_by: dict[str, list[str]]  # for each column
    pulse_methods: dict[str, Score]
    faults: dict[str, str]  # the recordings that could not be read, and why


def measure_cohort(
    cohort: Cohort, executor: Executor, progress: Progress = silent, *, sequences: bool = False
) -> FeatureTable:
    """Each recording's features are cached as soon as it is done, so an interrupted run resumes."""
    tasks = [partial(measure, recording, sequences=sequences) for recording in cohort.recordings]
    results = run_all(executor, tasks, progress)
    both = list(zip(cohort.recordings, results, strict=True))
    faults = cohort.faults | {_name(recording): result.fault for recording, result in both if result.fault}
    read = [(recording, result) for recording, result in both if not result.fault]
    if not read and (faults or not cohort.dice):
        left_out = "; ".join(f"{what.lower()}: {count}" for what, count in cohort.left_out.items() if count)
        cause = next(
            iter(faults.values()), f"Left out were {left_out}." if left_out else "Record some first."
        )
        raise PulseboothError(f"{cohort.title} has no labelled answers or clips to analyse. {cause}")
    return _assemble(read, faults)


def _name(recording: LabelledRecording) -> str:
    return Path(*recording.path.parts[-2:]).as_posix()


def _assemble(read: list[tuple[LabelledRecording, Measured]], faults: dict[str, str]) -> FeatureTable:
    spans = [span for recording, _ in read for span in recording.spans]
    makers: dict[str, set[str]] = {}
    for _, result in read:
        for name, values in result.columns.items():
            if not np.isnan(values).all():
                makers.setdefault(name, set()).add(result.made_by[name])
    table, row = np.full((len(spans), len(makers)), np.nan), 0
    for recording, result in read:
        for place, name in enumerate(makers):
            table[row : row + len(recording.spans), place] = result.columns.get(name, np.nan)
        row += len(recording.spans)
    subjects = [span.subject for span in spans if span.subject]
    data = Dataset.build(table, list(makers), [span.label for span in spans], subjects or None)
    data.sequences.update(join([(len(recording.spans), result.sequences) for recording, result in read]))
    pulses = [result.pulse_methods for _, result in read if result.pulse_methods]
    return FeatureTable(
        data, spans, {name: sorted(by) for name, by in makers.items()}, _scores(pulses), faults
    )


def _scores(takes: list[Features]) -> dict[str, Score]:
    """The DDPM paper's Table 3."""

    def rates(take: Features, name: str) -> Rates:
        return Rates(take.t_s, take.series[name], np.ones(len(take.t_s)))

    methods = dict.fromkeys(name for take in takes for name in take.series if name != OXIMETER)
    scores = {
        name: pooled_score(
            (rates(take, name), rates(take, OXIMETER)) for take in takes if name in take.series
        )
        for name in methods
    }
    return {name: score for name, score in scores.items() if score.windows}
