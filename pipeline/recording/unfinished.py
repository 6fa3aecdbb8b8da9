"""Starting a take, and the list of started takes from which the next start-up finds any that were cut off."""

import os
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import xxhash
from filelock import FileLock

from pulsebooth.pipeline.core.errors import PulseboothError, describe
from pulsebooth.pipeline.core.files import check_new, home, replacing, sync_folder
from pulsebooth.pipeline.core.locks import BusyError, hold_folder
from pulsebooth.pipeline.core.stream import StreamSpec
from pulsebooth.pipeline.recording.finalise import RESERVE, recover
from pulsebooth.pipeline.recording.manifest import (
    MANIFEST,
    Manifest,
    Purpose,
    StreamEntry,
    read_manifest,
    write_manifest,
)
from pulsebooth.pipeline.recording.space import RESERVE_BYTES


def begin_take(
    take: Path,
    specs: dict[str, StreamSpec],
    start_host_ns: int,
    purpose: Purpose,
    session: str | None = None,
    rig: dict[str, Any] | None = None,
) -> tuple[Manifest, FileLock]:
    """Make the folder of a new take, and return its manifest and its lock, held."""
    check_new(take)
    take.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = hold_folder(take)
    try:
        if (take / MANIFEST).exists():  # Another process came between our check and our lock.
            check_new(take)
        manifest = Manifest(
            software=f"pulsebooth {version('pulsebooth')}",
            purpose=purpose,
            session=session,
            started_at=datetime.now().astimezone().isoformat(timespec="seconds"),
            start_host_ns=start_host_ns,
            rig=rig or {},
        )
        with replacing(_note(take)) as partial:
            partial.write_bytes(os.fsencode(take.resolve()))
        add_streams(take, manifest, specs)
        sync_folder(take.parent)
        (take / RESERVE).write_bytes(os.urandom(2**16) * (RESERVE_BYTES // 2**16))
    except BaseException:
        lock.release()
        raise
    return manifest, lock


def add_streams(take: Path, manifest: Manifest, specs: dict[str, StreamSpec]) -> None:
    manifest.streams |= {name: StreamEntry.of(spec) for name, spec in specs.items()}
    write_manifest(take, manifest)


def forget(take: Path) -> None:
    _note(take).unlink(missing_ok=True)


def recover_unfinished() -> tuple[list[Path], list[str]]:
    """Finish the takes that a crash cut off. Returns them, and a sentence for each that failed."""
    recovered, faults = [], []
    for note in _notes().glob("*.take"):
        take = Path(os.fsdecode(note.read_bytes()))
        try:
            if (take / MANIFEST).exists():
                if recover(take).interrupted:
                    recovered.append(take)
            elif not take.parent.exists():
                continue  # Its disk may only be unplugged.
            note.unlink(missing_ok=True)
        except BusyError:
            continue
        except (PulseboothError, OSError) as error:
            faults.append(f"The interrupted take {take} could not be finished: {describe(error)}")
    return recovered, faults


def recording_now() -> bool:
    """Whether any process of this user is recording or finishing a take."""
    for note in _notes().glob("*.take"):
        try:
            take = Path(os.fsdecode(note.read_bytes()))
            if read_manifest(take).state == "recording":
                hold_folder(take).release()
        except BusyError:
            return True
        except PulseboothError, OSError:
            continue
    return False


def _notes() -> Path:
    folder = home() / "unfinished"
    folder.mkdir(exist_ok=True)
    return folder


def _note(take: Path) -> Path:
    return _notes() / f"{xxhash.xxh3_64_hexdigest(os.fsencode(take.resolve()))}.take"
