"""Finding the speech in a take, and whose it is: by channel, or else by the marks, or else by the mouth."""

import math
from collections.abc import Sequence

import numpy as np

from pulsebooth.pipeline.core.progress import Progress, silent
from pulsebooth.pipeline.core.stream import Array
from pulsebooth.pipeline.derive.answers.asked import questions_in
from pulsebooth.pipeline.recording.take import Stream, Take
from pulsebooth.pipeline.signals.live_streams import LIVE_FACE
from pulsebooth.pipeline.signals.voice.activity import RATE_HZ, STEP, STEP_S, VoiceActivity, speech_runs
from pulsebooth.pipeline.signals.voice.speakers import Basis, Turn, assign, channel_votes, mouth_votes

_CHUNK_S = 4  # a whole number of steps, and of samples at any rate
_LOUD, _MOST_GAIN = 2**13, 100
_FACE_LOST_S = 0.2
_SWAP_EVIDENCE_S = 5


def detect_turns(take: Take, progress: Progress = silent) -> list[Turn]:
    chances, power = _listen(take.of_kind("audio"), take.duration_s, progress)
    runs = speech_runs(chances)
    speaking = np.zeros(len(chances), bool)
    for run in runs:
        speaking[run.start : run.stop] = True
    t_s = (np.arange(len(chances)) + 0.5) * STEP_S
    cues: dict[Basis, Array] = {"marks": _mark_votes(take, t_s)}
    cues["mouth"] = mouth_votes(_mouth_open(take, t_s), speaking)
    if power.shape[1] > 1:
        votes = channel_votes(power[:, :2], speaking)
        # The subject's microphone is the first, unless the other cues clearly say otherwise.
        agreement = (votes * np.sign(cues["marks"] + cues["mouth"]))[speaking]
        against_s, for_s = STEP_S * (agreement < 0).sum(), STEP_S * (agreement > 0).sum()
        swapped = against_s > _SWAP_EVIDENCE_S + 3 * for_s
        cues = {"channel": -votes if swapped else votes, **cues}
    return assign(runs, cues)


def _listen(microphones: Sequence[Stream], duration_s: float, progress: Progress) -> tuple[Array, Array]:
    """For each step, the chance of speech in the mix, and the power in each channel."""
    starts_s = range(0, max(1, math.ceil(duration_s)), _CHUNK_S)
    peaks = [
        max(stream.sound(start_s, start_s + _CHUNK_S).max() for stream in microphones) for start_s in starts_s
    ]
    # The network misses speech that was recorded too quietly.
    gain = float(np.clip(_LOUD / max(1, np.percentile(peaks, 90)), 1, _MOST_GAIN))
    voice, chances, power = VoiceActivity(), [], []
    for start_s in starts_s:
        channels = np.vstack(
            [_resampled(stream.sound(start_s, start_s + _CHUNK_S)) for stream in microphones]
        )
        chances.append(voice.push((gain * channels.sum(axis=0)).clip(-1, 1)))
        power.append(channels.reshape(len(channels), -1, STEP).var(axis=2).T)
        progress(start_s, duration_s)
    steps = max(1, int(duration_s / STEP_S))
    return np.concatenate(chances)[:steps], np.concatenate(power)[:steps]


def _resampled(sound: Array) -> Array:
    """One chunk at the network's rate, with a row for each channel."""
    spectrum = np.fft.rfft(sound.T / np.float32(2**15), norm="forward")
    return np.fft.irfft(spectrum, _CHUNK_S * RATE_HZ, norm="forward")


def _mark_votes(take: Take, t_s: Array) -> Array:
    votes = np.zeros(len(t_s))
    for question in questions_in(take):
        for vote, span_s in ((-1, question.asking_s), (1, question.answering_s)):
            if span_s:
                votes[slice(*np.searchsorted(t_s, span_s))] = vote
    return votes


def _mouth_open(take: Take, t_s: Array) -> Array:
    if not (faces := take.live(LIVE_FACE)):
        return np.full(len(t_s), np.nan)

    def during(steps_s: Array) -> Array:
        rows = faces.paged_t_s.around(steps_s[0], steps_s[-1])
        opening = np.interp(steps_s, faces.paged_t_s[rows], faces.paged("mouth_open")[rows])
        return np.where(faces.paged_t_s.nearest(steps_s)[1] < _FACE_LOST_S, opening, np.nan)

    return np.concatenate([during(steps_s) for steps_s in np.array_split(t_s, len(t_s) // 2048 + 1)])
