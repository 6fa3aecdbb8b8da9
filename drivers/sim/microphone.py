"""Two voices that speak nonsense syllables, the beacon's tone, and a little room noise."""

import random
from functools import cache

import numpy as np

from pulsebooth.drivers.sim.device import Device
from pulsebooth.drivers.sim.options import Options
from pulsebooth.drivers.sim.scene import MICROPHONE_DISTANCE_M
from pulsebooth.drivers.sim.script import SYLLABLE_S, Speaker
from pulsebooth.pipeline.core import beacon
from pulsebooth.pipeline.core.stream import Array, StreamSpec

AUDIO_RATE_HZ = 44_100
BLOCK = 1024

_FLIGHT_S = MICROPHONE_DISTANCE_M / 343
_VOICES = {"subject": (195.0, 1.14), "interviewer": (112.0, 1.0)}  # pitch in Hz, scale of the formants
_GAINS = {"subject": (1.0, 0.2), "interviewer": (0.2, 1.0)}  # each has a microphone, and reaches the other
_VOWELS_HZ = ((730, 1090, 2440), (530, 1840, 2480), (300, 2200, 2950), (570, 840, 2410), (340, 900, 2240))
_CONSONANTS_HZ = ((250, 800, 2200), (250, 1750, 2650), (280, 2050, 2400), (330, 1100, 1600))
_BANDWIDTHS_HZ = (80, 110, 160, 250)


@cache
def _syllable(speaker: Speaker, number: int) -> Array:
    """Harmonics of a gliding pitch, through resonances that move from a consonant to a vowel."""
    dice = random.Random(number)
    pitch_hz, scale = _VOICES[speaker]
    u = np.linspace(0, 1, round(SYLLABLE_S * AUDIO_RATE_HZ), dtype=np.float32)
    f0_hz = pitch_hz * (dice.uniform(0.9, 1.15) + dice.uniform(-0.2, 0.12) * u + 0.03 * np.sin(7 * u))
    phase = np.cumsum(f0_hz) * np.float32(2 * np.pi / AUDIO_RATE_HZ)
    path = [(*dice.choice(sounds), 3500) for sounds in (_CONSONANTS_HZ, _VOWELS_HZ, _VOWELS_HZ)]
    formants_hz = [
        scale * np.interp(u, (0.05, 0.35, 1.6), stops).astype(np.float32) for stops in zip(*path, strict=True)
    ]
    voice = np.zeros_like(u)
    for harmonic in np.arange(1, int(4500 / pitch_hz), dtype=np.float32):
        response = np.complex64(1 / harmonic)
        for formant_hz, bandwidth_hz in zip(formants_hz, _BANDWIDTHS_HZ, strict=True):
            ratio = harmonic * f0_hz / formant_hz
            response = response / (1 - ratio**2 + 1j * ratio * bandwidth_hz / formant_hz)
        voice += response.real * np.sin(harmonic * phase) + response.imag * np.cos(harmonic * phase)
    voice *= np.interp(u, (0, 0.08, 0.3, 0.75, 1), (0, 0.25, 1, 0.8, 0)) / voice.std()
    hiss = np.diff(np.random.default_rng(number).standard_normal(len(u) + 1))
    voice += hiss * np.interp(u, (0, 0.06, 0.22), (0, 0.15 * (number % 3 == 0), 0))
    return np.asarray(dice.uniform(2200, 3400) * voice, np.float32)


class Microphone(Device):
    """The subject is loudest in the first channel and the interviewer in the second."""

    latency_s = BLOCK / AUDIO_RATE_HZ + 0.008
    jitter_s = 0.001

    def __init__(self, options: Options) -> None:
        super().__init__(options, AUDIO_RATE_HZ / BLOCK)
        self.spec = StreamSpec.of_sound(AUDIO_RATE_HZ, BLOCK, options.channels, self.identity("microphone"))
        self._step_s = (self.time_s(1) - self.time_s(0)) / BLOCK
        dice = np.random.default_rng(options.seed)
        self._room = 25 * dice.standard_normal((1 << 18, options.channels), np.float32)

    def fill(self, out: Array, count: int) -> None:
        start_s, stop_s = self.time_s(count), self.time_s(count + 1)
        offset = self.chance(count) % (len(self._room) - BLOCK)
        sound = self._room[offset : offset + BLOCK].copy()
        for turn in self.scene.turns(start_s - self._step_s, stop_s + self._step_s):
            gains = _GAINS[turn.speaker] if self.options.channels == 2 else (1.0,)
            for place, number in enumerate(turn.syllables):
                at = round((turn.onset_s + place * SYLLABLE_S - start_s) / self._step_s)
                if -SYLLABLE_S * AUDIO_RATE_HZ < at < BLOCK:
                    part = _syllable(turn.speaker, number)[max(0, -at) : BLOCK - at]
                    sound[max(0, at) : max(0, at) + len(part)] += np.outer(part, gains)
        heard_s = self.edges_around(stop_s - _FLIGHT_S)[1] + _FLIGHT_S
        if start_s - heard_s < 2 * beacon.TONE_S and self.sees_beacon(heard_s):
            sound += self._tone(start_s - heard_s)[:, None]
        out[...] = np.clip(np.rint(sound), -32768, 32767)

    def _tone(self, since_edge_s: float) -> Array:
        """The square wave's harmonics below the Nyquist rate."""
        tone_s = (since_edge_s + self._step_s * np.arange(BLOCK)) * self.scene.beacon_rate
        square = sum(np.sin(2 * np.pi * n * beacon.TONE_HZ * tone_s) / n for n in (1, 3, 5, 7, 9))
        return np.where((tone_s >= 0) & (tone_s < beacon.TONE_S), 4000 * square, 0)
