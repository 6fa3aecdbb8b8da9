"""Create a study, list its sessions, or correct or withdraw a subject.

Subjects are registered and recorded only in the window, where consent comes first.
"""

import argparse
from functools import partial
from pathlib import Path

from pulsebooth.app.cli.arguments import add_json, whole


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def action(name: str, text: str, *, subject: bool = False) -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=text, description=text)
        added.add_argument("study", type=Path, metavar="STUDY", help="the study's folder")
        if subject:
            added.add_argument("subject", metavar="SUBJECT", help="a subject id or a session id")
        return added

    count = partial(whole, 0)
    create = action("create", "make a study in a new folder")
    create.add_argument("--protocol", default="ddpm", help="a TOML file, ddpm (the default) or dice")
    create.add_argument("--name", default="", help="by default the folder's")
    revise = action("revise", "store a new version of the protocol, for the subjects still to come")
    revise.add_argument("--protocol", help="a TOML file, ddpm or dice; by default the present settings")
    for added in (create, revise):
        added.add_argument("--questions", type=Path, help="a CSV or XLSX sheet to use in the protocol")
        added.add_argument("--warm-ups", type=count, metavar="N", help="how many honest questions come first")
        added.add_argument("--lies", type=count, metavar="N", help="how many of the others get a lie")

    protocol = action("protocol", "write the present protocol as a TOML file, to edit or to publish")
    protocol.add_argument("--out", type=Path, required=True, metavar="FILE")
    protocol.add_argument("--force", action="store_true", help="replace FILE if it exists")
    add_json(action("list", "show each session's state, and copies of erased subjects that remain"))
    add_json(action("history", "show a session's audit trail, notes and copies", subject=True))
    add_json(action("answers", "judge each answer again and write answers.parquet", subject=True))

    correct = action("correct", "give a session another subject id", subject=True)
    correct.add_argument("--to", required=True, help="the right id")
    correct.add_argument("--reason", required=True, help="for the audit trail")

    withdraw = action("withdraw", "stop recording and sharing a subject", subject=True)
    withdraw.add_argument("--erase", action="store_true", help="also delete all their data, for good")


def run(args: argparse.Namespace) -> int:
    from pulsebooth.app.cli import study_actions

    getattr(study_actions, f"run_{args.action}")(args)
    return 0
