"""Measure how well a table's features tell its classes apart.

Every column of numbers is a feature. Scaling and selection happen inside each of the repeated 70/30 splits,
and a subject stays on one side. The result describes the table, never one row of it.
"""

import argparse
import os
from dataclasses import asdict
from pathlib import Path

from pulsebooth.app.cli.arguments import LOSSES, add_json, add_method


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", type=Path, help="CSV or XLSX, one row for each clip or answer")
    add("--label", required=True, metavar="COL", help="the column of classes")
    add("--id", metavar="COL", help="the column that names each row")
    add("--group", action="append", default=[], metavar="COL", help="the subject's column; repeat to combine")
    add(
        "--ignore", action="append", default=[], metavar="COL", help="a column that is no feature; repeatable"
    )
    add(
        "--model",
        choices=["svm", "linear-svm", "forest", "rank", "lstm"],
        default="svm",
        help="default: svm (RBF); lstm reads the video or OpenFace file in each row's column `file`",
    )
    add("--loss", choices=LOSSES, help="with --model lstm (default: mae)")
    add("--pair", metavar="COL", help="with --model rank: pair only rows that agree here, as on the emotion")
    add("--random-splits", action="store_true", help="split rows, not subjects, as the papers do")
    add("--test", type=Path, metavar="TABLE", help="train on all of the first table and test on this one")
    add_method(parser, keep=1.0)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from pulsebooth.app.cli.output import print_json, progress_bar
    from pulsebooth.pipeline.core.errors import PulseboothError, UsageError
    from pulsebooth.pipeline.core.extras import require_extra

    if args.pair and args.model != "rank":
        raise UsageError("--pair says which rows to rank against each other. Add --model rank.")
    if args.loss and args.model != "lstm":
        raise UsageError("--loss is for training the LSTM. Add --model lstm.")
    require_extra()
    from pulsebooth.pipeline.study import evaluation, ranking
    from pulsebooth.pipeline.study.dataset import read_labelled_table

    paths = [args.table, args.test] if args.test else [args.table]
    if args.model == "lstm":
        require_extra("torch")
        from pulsebooth.pipeline.study.sequence_table import read_sequence_table

        args.model = f"lstm-{args.loss or 'mae'}"
        with progress_bar("Measuring") as progress:
            tables = [read_sequence_table(path, args.label, args.group, progress) for path in paths]
    else:
        tables = [
            read_labelled_table(path, args.label, args.id, args.group, args.ignore, args.pair)
            for path in paths
        ]
    sets = [table.data for table in tables]
    if args.model == "rank":
        sets = [
            pairs for table in tables if (pairs := ranking.pairs(table.data, table.conditions, args.seed))
        ]
        if len(sets) < len(tables):
            raise PulseboothError("Ranking needs two classes, and subjects with rows of both. Check --group.")
    if args.random_splits:
        sets = [evaluation.ungrouped(data) for data in sets]
    method = evaluation.Method(args.model, args.keep, args.repeats, args.seed)
    table, data = tables[-1], sets[-1]
    if args.test:
        splits, result = "across tables", evaluation.evaluate_across(sets[0], data, method)
    else:
        splits = "random" if data.subjects is None else "grouped"
        with progress_bar("Classifying") as progress:
            result = evaluation.evaluate(data, method, os.process_cpu_count() or 1, progress)
    score, features = result.score, len(data.sequences or data.names)
    if args.json:
        print_json(
            asdict(score)
            | {"auc": result.auc, "f1": result.f1, "mcc": result.mcc, "roc": result.roc}
            | asdict(method)
            | {"splits": splits, "classes": data.classes, "features": features}
            | {key: getattr(table, key) for key in ("grouped_by", "ignored_columns", "rows_left_out")}
        )
        return 0
    how = {
        "across tables": f"trained on {args.table.name}",
        "random": f"{args.repeats} random splits; one person may be on both sides",
        "grouped": f"{args.repeats} splits, grouped by {' and '.join(table.grouped_by)}",
    }
    unit = "pairs" if args.model == "rank" else "rows"
    print(f"{args.model} on {score.rows} {unit} and {features} features; {how[splits]}")
    print(f"Accuracy  {score.accuracy:.1%} (95% interval {score.ci_low:.1%} to {score.ci_high:.1%})")
    print(f"Baseline  {score.baseline:.1%} (always the commonest class)")
    print(f"p         {score.p_value:.4f} (permutation test)")
    if result.roc:
        print(f"AUC       {result.auc:.2f}")
    print(f"F1        {result.f1:.2f} ({data.classes[1] if len(data.classes) == 2 else 'mean of classes'})")
    print(f"MCC       {result.mcc:.2f}")
    if table.rows_left_out:
        print(f"Rows left out, with no label or no features: {table.rows_left_out}")
    if table.ignored_columns:
        print(f"Columns left out as text, row numbers or empty: {', '.join(table.ignored_columns)}")
    return 0
