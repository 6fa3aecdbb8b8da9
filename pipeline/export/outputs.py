"""Writing a set of files side by side, so that all of them appear or none does."""

import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.files import check_new, check_writable, nearest_existing
from pulsebooth.pipeline.core.locks import BusyError, hold_folder, holding
from pulsebooth.pipeline.core.progress import Progress
from pulsebooth.pipeline.core.sheets import write_csv
from pulsebooth.pipeline.recording.yielding import Pacer

Tick = Callable[[float], None]
"""A writer calls it often with the share that is done. It waits for a recording, and raises to give up."""

_PARTIAL = ".pulsebooth-partial-"


@dataclass(frozen=True, slots=True)
class Output:
    write: Callable[[Path, Tick], object]
    about_bytes: int = 0  # for the progress bar and the check of free space


Outputs = dict[str, Output]
"""By path inside the output folder, with forward slashes."""


def quick(write: Callable[[Path], object]) -> Output:
    """A small file, whose writer reports no progress."""
    return Output(lambda path, tick: write(path))


def table(header: Sequence[str], rows: Iterable[Sequence[object]], **style: str) -> Output:
    return quick(lambda path: write_csv(path, header, rows, **style))


def json_file(values: object) -> Output:
    return quick(lambda path: path.write_text(json.dumps(values, indent=1), encoding="utf-8"))


@contextmanager
def staged(out: Path, outputs: Mapping[str, Output], *, force: bool = False) -> Iterator[Path]:
    """Yield a hidden folder whose files move to `out` only if the block succeeds."""

    def check_places() -> None:
        for name in () if force else outputs:
            check_new(out / name, offer_force=True)

    if out.exists() and not out.is_dir():
        raise PulseboothError(f"{out} is a file. Give a folder.")
    check_places()
    check_writable(out)
    clear_partial(out)
    needed = sum(output.about_bytes for output in outputs.values())
    if needed > (free := shutil.disk_usage(nearest_existing(out)).free):
        raise PulseboothError(
            f"This needs about {needed / 1e9:,.1f} GB, and the disk of {out} has {free / 1e9:,.1f}. Free "
            "some space, or choose another disk."
        )
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    out.mkdir(parents=True, exist_ok=True)
    try:
        with holding(work := out / f"{_PARTIAL}{secrets.token_hex(4)}"):
            yield (files := work / "files")
            check_places()
            for file in sorted(path for path in files.rglob("*") if path.is_file()):
                (place := out / file.relative_to(files)).parent.mkdir(parents=True, exist_ok=True)
                file.replace(place)
    finally:
        clear_partial(out)
        with suppress(OSError):  # They are empty only after a failure.
            for folder in made:
                folder.rmdir()


def clear_partial(out: Path) -> None:
    """Delete the hidden folders of jobs that have ended or were killed."""
    for work in out.glob(f"{_PARTIAL}*/"):
        with suppress(BusyError, OSError):
            hold_folder(work).release()
            shutil.rmtree(work)


def write_all(folder: Path, outputs: Mapping[str, Output], progress: Progress) -> None:
    """Write on every core, the largest first, and never during a recording. A failure stops the rest."""
    pacer = Pacer(sum(output.about_bytes for output in outputs.values()), progress)

    def write(name: str) -> None:
        counted = 0.0

        def tick(share: float) -> None:
            nonlocal counted
            pacer.advance((share - counted) * outputs[name].about_bytes)
            counted = share

        tick(0)
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        outputs[name].write(path, tick)
        with path.open("rb+") as file:
            os.fsync(file.fileno())
        tick(1)

    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        try:
            largest_first = sorted(outputs, key=lambda name: -outputs[name].about_bytes)
            for job in as_completed([pool.submit(write, name) for name in largest_first]):
                job.result()
        finally:
            pacer.cancel()
