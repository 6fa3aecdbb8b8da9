"""Study analysis on real features and on simulated studies: `python -m benchmarks.study [PART...]`."""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.arguments import run_parts
from benchmarks.markdown import print_table
from pulsebooth.pipeline.core.sheets import read_sheet, write_csv
from pulsebooth.pipeline.study import ddpm, ranking, selection
from pulsebooth.pipeline.study.clips import read_clips
from pulsebooth.pipeline.study.dataset import Dataset, numbered, read_labelled_table
from pulsebooth.pipeline.study.evaluation import Method, evaluate, ungrouped
from pulsebooth.pipeline.study.experiments import CLASSIFIERS
from pulsebooth.pipeline.study.feature_table import measure_cohort
from pulsebooth.pipeline.study.workers import workers
from tests.study import simulated

THREADS = os.process_cpu_count() or 1
# The Real-life Trial column of the video paper's Table 5.
PAPER = {
    "linear-svm": {"gaze": 68.00, "au": 64.56, "pose": 71.06, "all": 77.44},
    "forest": {"gaze": 70.39, "au": 66.67, "pose": 71.61, "all": 73.56},
}


def cell(data: Dataset, method: Method) -> str:
    score = evaluate(data, method, THREADS).score
    interval = f"{100 * score.ci_low:.0f}–{100 * score.ci_high:.0f}"
    return f"{100 * score.accuracy:.1f} ({interval}), p {score.p_value:.4f}"


def baseline(data: Dataset) -> str:
    return f"{len(data.labels)} rows, baseline {np.bincount(data.labels).max() / len(data.labels):.1%}"


def trial_features(data: Path, scratch: Path, *, sequences: bool = False) -> tuple[Dataset, Dataset]:
    """The Real-life Trial clips, grouped by role and by case."""
    sheet = read_sheet(data / "features" / "trial_clips.csv", ["id", "label", "role_group", "case_group"])
    clips = [
        (data / "features" / "trial_openface" / f"{Path(name).stem}.csv.gz", *rest)
        for name, *rest in zip(*map(sheet.text, ["id", "label", "role_group", "case_group"]), strict=True)
    ]
    clips = [(path.resolve(), *rest) for path, *rest in clips if path.exists()]
    write_csv(scratch / "trial.csv", ["file", "label", "subject", "case"], clips)
    with workers() as executor:
        cohort = read_clips(scratch / "trial.csv", scratch / "cache")
        by_role = measure_cohort(cohort, executor, sequences=sequences).data
    return by_role, replace(by_role, subjects=numbered([clip[3] for clip in clips]))


def trial(data: Path, scratch: Path) -> None:
    by_role, by_case = trial_features(data, scratch)
    columns = by_role.modalities() | {"all": by_role.names}
    rows: list[list[object]] = []
    for model in ("linear-svm", "forest", "svm"):
        for modality in PAPER.get(model, ["all"]):
            method, paper = Method(model, keep=0.3), PAPER.get(model, {}).get(modality, "–")
            sets = [ungrouped(by_role), by_role, *([by_case] if modality == "all" else [])]
            cells = [cell(one.columns(columns[modality]).measured(), method) for one in sets]
            rows.append([CLASSIFIERS[model], modality, paper, *cells, *["–"] * (3 - len(cells))])
    # The mistake that selection inside the folds prevents.
    worth = selection.relevance(selection.standardise(by_role.values, by_role.values)[0], by_role.labels)
    peeked = by_role.columns(
        [by_role.names[place] for place in np.argsort(-worth)[: round(0.3 * len(worth))]]
    )
    cells = [cell(one, Method("linear-svm")) for one in (ungrouped(peeked), peeked)]
    rows.append(["SVM (linear)", "all, chosen on every clip (wrong)", "–", *cells, "–"])
    title = f"Real-life Trial: {baseline(by_role)}, {len(by_role.names)} features"
    print_table(title, ["Classifier", "Features", "Paper", "Random splits", "By role", "By case"], rows)


def smiles(data: Path, scratch: Path) -> None:
    found = read_labelled_table(
        data / "features" / "uva_nemo_lip_dynamics.csv", "class", group=["gender", "age"]
    ).data
    rows: list[list[object]] = [
        [title, cell(ungrouped(found), Method(model)), cell(found, Method(model))]
        for model, title in CLASSIFIERS.items()
    ]
    pairs = ranking.pairs(found)
    assert pairs
    rows.append([f"Rank SVMs ({baseline(pairs)})", "–", cell(pairs, Method("rank"))])
    print_table(
        f"UvA-NEMO smiles: {baseline(found)}", ["Classifier", "Random splits", "By gender and age"], rows
    )


def noise(data: Path | None, scratch: Path) -> None:
    random, labels = np.random.default_rng(0), np.arange(120) % 2
    names = [f"x{number}" for number in range(1500)]
    sets = [Dataset(random.normal(size=(120, 1500)), names, labels, ["a", "b"], None) for _ in range(10)]
    rows: list[list[object]] = []
    for model in ("svm", "forest"):
        scores = [evaluate(one, Method(model, 0.02, repeats=20), THREADS).score for one in sets]
        accuracies = [score.accuracy for score in scores]
        spread = f"{min(accuracies):.1%} to {max(accuracies):.1%}"
        rows.append(
            [CLASSIFIERS[model], f"{np.mean(accuracies):.1%}", spread, sum(s.ci_low > 0.5 for s in scores)]
        )
    header = ["Classifier", "Mean accuracy", "Range", "Intervals above 50%"]
    print_table("Ten tables of 120 rows and 1,500 columns of noise, keeping 2%", header, rows)


def null(data: Path | None, scratch: Path) -> None:
    random = np.random.default_rng(0)

    def threshold(study: Dataset, seed: int) -> float:
        centred = ddpm.from_own_median(study, [ddpm.PULSE]) or study
        return ddpm.judge(centred, centred.values[:, 0] > 0, seed).p_value

    def paired(study: Dataset, seed: int) -> float:
        comparison = ddpm.compare(study, ddpm.SACCADES)
        return comparison.p_value if comparison else np.nan

    def classifier(study: Dataset, seed: int) -> float:
        # Thirty more features of noise, or the model would only ever name the commonest class.
        values = np.hstack([study.values, random.normal(size=(len(study.labels), 30))])
        return evaluate(
            replace(study, values=values), Method("linear-svm", repeats=2, seed=seed)
        ).score.p_value

    rows: list[list[object]] = []
    for title, test, count in (
        ("Paired t-test", paired, 2000),
        ("Permutation test of a median threshold", threshold, 500),
        ("Permutation test of a classifier", classifier, 400),
    ):
        p_values = [test(simulated.answers(random, effect=0), seed) for seed in range(count)]
        rows.append([title, count, f"{np.mean(np.less(p_values, 0.05)):.1%}"])
    print_table("Studies of 70 subjects with no effect", ["Test", "Studies", "With p < 0.05"], rows)


def planted(data: Path | None, scratch: Path) -> None:
    study = simulated.simulated_study(scratch / "study", 70)
    began_s = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "pulsebooth.app", "analyse", study.folder], check=True, capture_output=True
    )
    took_s = time.perf_counter() - began_s
    found = json.loads((study.derived / "analysis" / "results.json").read_bytes())["findings"]
    rows: list[list[object]] = [
        [f"Saccades a second: {part.lower()}", f"{one['difference']:.3f}", *_spread(one, ".3f")]
        for part, one in found["saccades"].items()
    ]
    scores = found["fusion"] | {"Interviewer": found["interviewer"], "Rank SVMs": found["ranking"]["score"]}
    scores |= {
        f"Forest on {name}": row["Random forest"]["score"] for name, row in found["by_modality"].items()
    }
    rows += [[name, f"{one['accuracy']:.1%}", *_spread(one, ".1%")] for name, one in scores.items()]
    rows.append([f"The report from cached features, on {THREADS} cores", f"{took_s:.0f} s", "–", "–"])
    print_table(
        "70 simulated sessions of 11 minutes at 90 fps", ["Measure", "Found", "95% interval", "p"], rows
    )


def _spread(result: dict[str, float], style: str) -> list[str]:
    return [f"{result['ci_low']:{style}} to {result['ci_high']:{style}}", f"{result['p_value']:.3f}"]


if __name__ == "__main__":
    run_parts(__doc__, trial, smiles, noise, null, planted, need_data=(trial, smiles))
