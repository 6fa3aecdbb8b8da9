"""The `pulsebooth` command: finds the subcommands and turns errors into sentences."""

import argparse
import importlib
import io
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence

from pulsebooth.app.cli import commands
from pulsebooth.app.interpreter import tune
from pulsebooth.pipeline.core.errors import UsageError


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pulsebooth",
        description="Records and analyses research interviews. With no command, opens the workstation.",
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        text = module.__doc__ or ""
        subparser = subparsers.add_parser(found.name, help=text.splitlines()[0], description=text)
        module.add_arguments(subparser)
        subparser.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. Returns 0 when done, 1 when the job failed and 2 for wrong usage."""
    os.umask(0o077)  # Whatever we write may be a subject's data.
    tune()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a take is finished, as on Ctrl-C
    if isinstance(sys.stdout, io.TextIOWrapper):  # Redirected on Windows, it would take only one code page.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    args = build_parser().parse_args((sys.argv[1:] if argv is None else argv) or ["open"])
    try:
        return int(args.run(args))
    except Exception as error:
        from pulsebooth.app.fault_log import explain

        print(f"pulsebooth: {(sentence := explain(error))}", file=sys.stderr)
        if getattr(args, "json", False):
            from pulsebooth.app.cli.output import print_json

            print_json({"ok": False, "error": sentence})
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        print("pulsebooth: Interrupted.", file=sys.stderr)
        return 1
