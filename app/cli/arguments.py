"""Arguments that several commands share."""

import argparse
import math
from pathlib import Path

from pulsebooth.pipeline.core.errors import UsageError

LOSSES = ["mae", "cross-entropy"]


def positive(text: str) -> float:
    value = float(text)
    if not 0 < value < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a number above zero")
    return value


def share(text: str) -> float:
    value = positive(text)
    if value > 1:
        raise argparse.ArgumentTypeError(f"{text} is not a share: write a quarter as 0.25")
    return value


def whole(least: int, text: str) -> int:
    if not text.isdecimal() or not least <= int(text) <= 10_000:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from {least} to 10000")
    return int(text)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")


def add_rig(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    parser.add_argument("--rig", required=required, help="a rig file (TOML), or a built-in name such as sim")


def add_lsl(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lsl", action="store_true", help="publish marks and vitals on the local network")


def add_method(parser: argparse.ArgumentParser, keep: float) -> None:
    """How `classify` and `analyse` test a classifier."""
    add = parser.add_argument
    add("--keep", type=share, default=keep, metavar="SHARE", help=f"of the features (default: {keep:g})")
    add("--repeats", type=lambda text: whole(2, text), default=50, help="how many splits (default: 50)")
    add("--seed", type=lambda text: whole(0, text), default=0, help="draws other splits (default: 0)")


def prepare_out(out: Path, source: Path, *, force: bool) -> None:
    """Refuse, before any long work, an output file that is the input, exists unforced or cannot be made."""
    from pulsebooth.pipeline.core.files import check_new, check_writable

    if out.resolve() == source.resolve():
        raise UsageError(f"The output {out} is the input. Choose another name.")
    if out.is_dir():
        raise UsageError(f"The output {out} is a folder. Give a file's name.")
    if not force:
        check_new(out, offer_force=True)
    check_writable(out.parent)
