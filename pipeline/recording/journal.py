"""`events.jsonl`: marks and faults, one JSON object a line, on the disk before they are acknowledged."""

import json
import os
from pathlib import Path
from typing import Any

JOURNAL = "events.jsonl"

Event = dict[str, Any]
"""Always has `type` and `host_ns`; the other keys depend on the type."""


def append_event(take: Path, event: Event) -> None:
    # The line break comes first, so that a line cut short by a fault cannot swallow the next event.
    with (take / JOURNAL).open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        lead = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(lead + json.dumps(event).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())


def read_events(take: Path) -> list[Event]:
    """Every whole event, in the order written. Lines that a crash left unfinished are passed over."""
    path = take / JOURNAL
    events = []
    for line in path.read_bytes().split(b"\n") if path.exists() else ():
        try:
            event = json.loads(line.strip(b"\0"))
            if (
                str.isprintable(event["type"])
                and type(event["host_ns"]) is int
                and abs(event["host_ns"]) < 2**63
            ):
                events.append(event)
        except ValueError, TypeError, KeyError, RecursionError:
            continue
    return events
