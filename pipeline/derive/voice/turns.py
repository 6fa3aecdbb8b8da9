"""A take's speaker turns: as detected, which can be made again, and as edited, which cannot."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from pulsebooth.pipeline.core.errors import PulseboothError
from pulsebooth.pipeline.core.files import replace_text
from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.derive.voice.detection import detect_turns
from pulsebooth.pipeline.recording.take import Take
from pulsebooth.pipeline.signals.voice.speakers import Speaker, Turn

TURNS = "turns.json"
"""The edited turns in the take's own folder, and the detected ones in `derived`."""

_SLIVER_S = 0.01


class _Stored(BaseModel):
    format_version: Literal[1] = 1
    sound_s: list[float]  # where the sound began on the clock of the time
    turns: list[Turn]


def known_turns(take: Take) -> list[Turn] | None:
    """The edited turns, or else those detected earlier; None if they have yet to be detected."""
    if not is_edited(take):
        return detected_turns(take)
    try:
        return _Stored.model_validate_json((take.path / TURNS).read_bytes()).turns
    except ValidationError:
        raise PulseboothError(
            f"{take.path / TURNS} is damaged, or from a newer Pulsebooth. Restore it from a backup, or "
            "delete it to go back to the detected turns."
        ) from None


def detected_turns(take: Take) -> list[Turn] | None:
    if not _sound_s(take):
        return []
    with suppress(OSError, ValidationError):
        stored = _Stored.model_validate_json((take.derived / TURNS).read_bytes())
        if stored.sound_s == _sound_s(take):
            return stored.turns
    return None


def take_turns(take: Take, progress: Progress = silent) -> list[Turn]:
    """The turns in order, detected now if need be. Raises ModelsMissingError."""
    if (turns := known_turns(take)) is None:
        turns = detect_turns(take, progress)
        with suppress(OSError):  # A take on a read-only disk can still be exported.
            take.derived.mkdir(exist_ok=True)
            _store(take, take.derived, turns)
    return turns


def is_edited(take: Take) -> bool:
    return (take.path / TURNS).exists()


def set_speaker(take: Take, start_s: float, end_s: float, speaker: Speaker | None) -> None:
    """Give a span to one speaker, or with None to nobody. That adds, removes, splits or resizes turns."""
    turns = [Turn(start_s, end_s, speaker, "edited")] if speaker else []
    for turn in known_turns(take) or ():
        turns += [
            replace(turn, end_s=min(turn.end_s, start_s)),
            replace(turn, start_s=max(turn.start_s, end_s)),
        ]
    joined: list[Turn] = []
    for turn in sorted((t for t in turns if t.end_s - t.start_s > _SLIVER_S), key=lambda t: t.start_s):
        if joined and joined[-1].speaker == turn.speaker and turn.start_s <= joined[-1].end_s:
            turn = replace(joined.pop(), end_s=turn.end_s, basis="edited")
        joined.append(turn)
    _store(take, take.path, joined)


def discard_edits(take: Take) -> None:
    (take.path / TURNS).unlink(missing_ok=True)


def _sound_s(take: Take) -> list[float]:
    return [round(audio.paged_t_s.at(0), 2) for audio in take.of_kind("audio") if len(audio)]


def _store(take: Take, folder: Path, turns: Sequence[Turn]) -> None:
    replace_text(folder / TURNS, _Stored(sound_s=_sound_s(take), turns=list(turns)).model_dump_json())
