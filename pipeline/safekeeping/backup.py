"""Backing up a study, or a take on its own, to another disk."""

import shutil
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from pulsebooth.pipeline.core.errors import PulseboothError, describe
from pulsebooth.pipeline.core.files import checksum, nearest_existing, sync_folder
from pulsebooth.pipeline.core.locks import holding
from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.interview.copies import copies, forget_copy, record_copy
from pulsebooth.pipeline.interview.erasure import erased
from pulsebooth.pipeline.interview.study import Study, find_session
from pulsebooth.pipeline.recording.finalise import recover
from pulsebooth.pipeline.recording.manifest import MANIFEST, read_manifest
from pulsebooth.pipeline.recording.yielding import Pacer
from pulsebooth.pipeline.safekeeping.backup_folder import LONE_TAKE, BackupFolder
from pulsebooth.pipeline.safekeeping.copying import copy_side_files, copy_take, read_back, take_bytes, take_id

PASSES = 2
"""A file is copied, and then read back."""


class DoubtfulTargetError(PulseboothError):
    """The target looks like the mount point of a disk that is not there."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]} Connect the backup disk. To start a new backup here all the same, add --force."
        )


@dataclass(slots=True)
class CopyResult:
    place: Path
    copied: int = 0  # takes that were read back and checked by this run
    up_to_date: int = 0
    erased: int = 0  # sessions that were removed from the backup, or left out of a restore
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = f"Takes copied and checked: {self.copied}. Already there: {self.up_to_date}."
        return f"{self.place}\n{counts}" + (
            f" Erased subjects left out: {self.erased}." if self.erased else ""
        )


def takes_in(source: Path) -> list[Path]:
    """The take itself, or all of a study's."""
    if (source / MANIFEST).is_file():
        return [source]
    return [take for session in Study(source).sessions() for take in session.takes]


def check_target(source: Path, target: Path) -> None:
    """Raise DoubtfulTargetError unless `target` holds a backup of `source` or is a fit place for one."""
    study = _study_at(source)
    if BackupFolder.within(target, _source_id(source, study)):
        return
    places = {Path(copy.place) for copy in copies(study) if copy.kind == "backup"} if study else set()
    if not target.is_dir():
        raise DoubtfulTargetError(f"There is no folder {target}.")
    if any(place.parent == target.resolve() for place in places):
        raise DoubtfulTargetError(f"The backup that was made in {target} is not there.")
    for name, place in (("original", source), ("system", Path(Path.home().anchor))):
        if target.stat().st_dev == nearest_existing(place).stat().st_dev:
            raise DoubtfulTargetError(f"{target} is on the same disk as the {name}.")


def back_up(
    source: Path, target: Path, *, force: bool = False, recheck: bool = False, progress: Progress = silent
) -> CopyResult:
    """Copy what `target` lacks, and with `recheck` also read and mend what it already holds."""
    target, study = target.resolve(), _study_at(source)
    if target.is_relative_to(study.folder if study else source.resolve()):
        raise PulseboothError(f"{target} is inside what is being backed up. Choose a folder on another disk.")
    if not force:
        check_target(source, target)
    source_id = _source_id(source, study)
    earlier = BackupFolder.within(target, source_id)
    folder = earlier[0] if earlier else BackupFolder.create(target, source_id)
    if folder.contents.source != source_id:
        raise PulseboothError(f"{folder.path} is the backup of something else. Choose the folder above it.")
    with holding(folder.path):
        run = _Backup(BackupFolder(folder.path), recheck)
        if study:
            run.copy_study(study, progress)
        else:
            run.copy(source, LONE_TAKE, Pacer(PASSES * take_bytes(source), progress))
    return run.result


def _study_at(source: Path) -> Study | None:
    if not (source / MANIFEST).is_file():
        return Study(source)
    if found := find_session(source):
        raise PulseboothError(
            f"{source} is a subject's take, and erasure could not follow a copy of it alone. "
            f"Back up its study, {found[0].folder}."
        )
    return None


def _source_id(source: Path, study: Study | None) -> str:
    return study.id if study else take_id(read_manifest(source))


class _Backup:
    def __init__(self, folder: BackupFolder, recheck: bool) -> None:
        self.result = CopyResult(folder.path)
        self._folder = folder
        self._recheck = recheck

    def copy_study(self, study: Study, progress: Progress) -> None:
        folder, sessions, gone = self._folder, study.sessions(), erased(study)
        known = {session.id for session in sessions} | gone
        if folder.contents.sessions - known or folder.contents.erased - gone:
            raise PulseboothError(
                f"{folder.path} knows of subjects or erasures that this study does not, so it is the newer. "
                "Restore it into a new folder, or back up to another place."
            )
        takes_of = {session.id: session.takes for session in sessions}
        places = {take: take.relative_to(study.folder).as_posix() for take in chain(*takes_of.values())}
        due = [take for take, place in places.items() if not self._is_current(take, place)]
        pacer = Pacer(PASSES * sum(map(take_bytes, due)), progress)
        # The registry goes first, because takes are of little use without it, and last, to list the copies.
        self._copy_registry(study, pacer)
        try:
            for session in sessions:
                if not (takes := takes_of[session.id]):
                    continue
                # Even a part of a session is a copy that erasure has to know about.
                if not any(copy.place == str(folder.path) for copy in copies(study, session.id)):
                    record_copy(study, session.id, "partial backup", folder.path)
                whole = [self.copy(take, places[take], pacer) for take in takes]
                whole.append(session.takes == takes)  # Another may have been recorded meanwhile.
                record_copy(study, session.id, "backup" if all(whole) else "partial backup", folder.path)
        finally:
            self._copy_registry(study, pacer)

    def copy(self, take: Path, place: str, pacer: Pacer) -> bool:
        """Whether the backup now holds the whole take."""
        folder, target = self._folder, self._folder.path / place
        pacer.advance()
        folder.check_present()
        try:
            if self._is_current(take, place):
                self.result.up_to_date += 1
            else:
                self._copy_checked(take, place, pacer)
                self.result.copied += 1
            copy_side_files(take, target, pacer, replace=True)
            if place != LONE_TAKE:
                copy_side_files(take.parent, target.parent, pacer, replace=True)
        except (PulseboothError, OSError) as error:
            folder.check_present()
            self.result.problems.append(describe(error))
            return False
        return True

    def _copy_checked(self, take: Path, place: str, pacer: Pacer) -> None:
        folder, target = self._folder, self._folder.path / place
        recover(take)
        folder.contents.checked.pop(place, None)
        folder.save()
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        sync_folder(target.parent.parent)
        with holding(take):
            if damaged := copy_take(take, target, pacer):
                raise PulseboothError(
                    f"{', '.join(damaged)} of {take} is missing or damaged, and this backup has no good "
                    "copy. Restore it from another backup."
                )
            folder.contents.checked[place] = checksum(take / MANIFEST)
        folder.save()

    def _is_current(self, take: Path, place: str) -> bool:
        """Whether an earlier run checked this state of the take, and its files still have their sizes."""
        copy = self._folder.path / place
        if self._recheck:
            return False
        try:
            checked = self._folder.contents.checked.get(place)
            if not checked == checksum(take / MANIFEST) == checksum(copy / MANIFEST):
                return False
            files = read_manifest(take).files
            return all((copy / file).stat().st_size == entry.bytes for file, entry in files.items())
        except OSError:
            return False

    def _copy_registry(self, study: Study, pacer: Pacer) -> None:
        """Also removes erased subjects: their takes first, so that it works on a full disk."""
        folder, contents = self._folder, self._folder.contents
        folder.check_present()
        contents.erased = erased(study)
        for session_id in contents.erased:
            if (place := folder.path / "sessions" / session_id).exists():
                shutil.rmtree(place)
                self.result.erased += 1
        contents.sessions = {session.id for session in study.sessions()}
        contents.checked = {
            p: c for p, c in contents.checked.items() if p.split("/")[1] not in contents.erased
        }
        snapshot = folder.path / "registry-new.sqlite"
        study.snapshot(snapshot)
        contents.registry_xxh3 = checksum(snapshot)
        if read_back(snapshot, pacer) != contents.registry_xxh3:
            raise PulseboothError(f"{snapshot} read back differently. Try another disk or cable.")
        snapshot.replace(folder.registry)
        folder.save()
        for older in set(folder.path.glob("*registry-*")) - {folder.registry}:
            older.unlink()
        for session_id in contents.erased:
            forget_copy(study, session_id, folder.path)
