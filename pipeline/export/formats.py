"""Exporting a take: which files each format has."""

import json
import shutil
from collections.abc import Callable
from dataclasses import astuple, dataclass, field, fields
from functools import partial
from pathlib import Path

from pulsebooth.pipeline.core.errors import PulseboothError, UsageError
from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.derive.alignment.take import open_aligned
from pulsebooth.pipeline.derive.answers.table import session_answers
from pulsebooth.pipeline.derive.voice.turns import known_turns, take_turns
from pulsebooth.pipeline.export.ddpm import OXIMETER, VIDEO, ddpm_files
from pulsebooth.pipeline.export.elan import write_eaf
from pulsebooth.pipeline.export.lossless import cameras, matroska, media_start_s, slots
from pulsebooth.pipeline.export.outputs import Outputs, json_file, quick, staged, table, write_all
from pulsebooth.pipeline.export.preview import PREVIEW, preview
from pulsebooth.pipeline.export.sound import aligned_wav, microphones
from pulsebooth.pipeline.export.tables import GAP_COLUMNS, all_streams, gap_rows, stream_csv
from pulsebooth.pipeline.export.xdf import xdf
from pulsebooth.pipeline.interview.copies import record_copy
from pulsebooth.pipeline.interview.study import find_session
from pulsebooth.pipeline.recording.take import Take
from pulsebooth.pipeline.signals.models import ModelsMissingError
from pulsebooth.pipeline.signals.voice.speakers import Turn


@dataclass(slots=True)
class Export:
    out: Path
    name: str  # of the take, in file names
    files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what the user should know about them


def export(path: Path, form: str, out: Path, progress: Progress = silent, *, force: bool = False) -> Export:
    """Write the take in one of FORMATS. `out` may hold other files; `force` replaces those of this export."""
    if form not in FORMATS:
        raise UsageError(f"There is no format {form}. Use one of: {', '.join(FORMATS)}.")
    take, found = open_aligned(path), find_session(path)
    if out.resolve().is_relative_to(path.resolve()):
        raise UsageError(
            f"{out} is inside the take, which must stay as it was recorded. Choose another folder."
        )
    result = Export(out, (f"{found[1].id}-" if found else "") + path.resolve().name)
    if not (outputs := FORMATS[form](take, result)):
        raise PulseboothError(f"{path} has none of the streams that {form} holds. Export it as csv or xdf.")
    with staged(out, outputs, force=force) as folder:
        write_all(folder, outputs, progress)
        if found:
            study, session = found
            record_copy(study, session.id, "export", out)
            if not session.shareable:
                result.notes.append("This session may not be shared. Keep the export within the study.")
    result.files = list(outputs)
    return result


def turns_or_note(take: Take, notes: list[str]) -> list[Turn]:
    try:
        return take_turns(take)
    except ModelsMissingError as error:
        notes.append(f"There are no speaker turns. {error}")
        return []


def _csv(take: Take, result: Export) -> Outputs:
    files = {f"{stream.name}.csv": stream_csv(stream) for stream in all_streams(take)}
    for stream in microphones(take):
        files[f"{stream.name}.raw.wav"] = quick(partial(shutil.copyfile, stream.wav_path))
    plain = ("t_s", "type", "kind", "question", "rating", "stream")
    details = [{key: event[key] for key in event.keys() - {*plain, "host_ns"}} for event in take.events]
    events = [
        [*map(event.get, plain), json.dumps(detail, sort_keys=True) if detail else None]
        for event, detail in zip(take.events, details, strict=True)
    ]
    files["events.csv"] = table([*plain, "detail"], events)
    files["gaps.csv"] = table(GAP_COLUMNS, gap_rows(take))
    if turns := known_turns(take):
        files["turns.csv"] = table([column.name for column in fields(Turn)], map(astuple, turns))
    if found := find_session(take.path):
        answers = session_answers(found[0], found[1].id)
        files["answers.csv"] = table(answers.column_names, [[*row.values()] for row in answers.to_pylist()])
    about = {
        "take": result.name,
        "duration_s": take.duration_s,
        **take.manifest.model_dump(mode="json", include={"software", "purpose", "interrupted"}),
        "streams": {
            name: take.manifest.streams[name].model_dump(mode="json", include={"kind", "rate_hz", "device"})
            | {"stored": len(stream), "lost": stream.lost, "sync": sync_of(take, name)}
            for name, stream in take.streams.items()
        },
    }
    files["take.json"] = json_file(about)
    return files


def sync_of(take: Take, name: str) -> dict[str, object]:
    """How far the stream's times can be trusted."""
    if not take.alignment or name not in take.alignment.streams:
        return {"status": "not measured", "error_ms": None, "offset_ms": None}
    return take.alignment.streams[name].model_dump(include={"status", "error_ms", "offset_ms"})


def _xdf(take: Take, result: Export) -> Outputs:
    return {f"{result.name}.xdf": xdf(take)}


def _elan(take: Take, result: Export) -> Outputs:
    media = {f"{result.name}-{PREVIEW}": preview(take, 0)} if cameras(take) else {}
    media |= {f"{result.name}-{s.name}.wav": aligned_wav(s, 0, take.duration_s) for s in microphones(take)}
    links = [result.out / name for name in media]
    eaf = quick(lambda path: write_eaf(path, take, turns_or_note(take, result.notes), links))
    return {f"{result.name}.eaf": eaf, **media}


def _ddpm(take: Take, result: Export) -> Outputs:
    files = ddpm_files(take)
    for name, cause in ((VIDEO, "camera frames"), (OXIMETER, "oximeter waveform")):
        if name not in files:
            result.notes.append(f"The take has no {cause}, so there is no {name}.")
    return {f"{result.name}/{name}": output for name, output in files.items()}


def _video(take: Take, result: Export) -> Outputs:
    start_s = media_start_s(take)
    files = {f"{s.name}.wav": aligned_wav(s, start_s, take.duration_s) for s in microphones(take)}
    for camera in cameras(take):
        files[f"{camera.name}.mkv"] = matroska(camera, start_s)
        video_s = (ticks / 1000 for ticks in slots(camera, start_s, 1000))
        files[f"{camera.name}.frames.csv"] = stream_csv(camera, video_s=video_s)
    return files | ({PREVIEW: preview(take, start_s)} if cameras(take) else {})


FORMATS: dict[str, Callable[[Take, Export], Outputs]] = {
    "csv": _csv,
    "xdf": _xdf,
    "elan": _elan,
    "ddpm": _ddpm,
    "video": _video,
}
