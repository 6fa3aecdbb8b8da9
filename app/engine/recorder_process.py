"""A recorder's process: rings to disk, in order. If the engine dies it drains them, closes and exits."""

from contextlib import suppress

import cv2

from pulsebooth.app.engine.child import BEAT_S
from pulsebooth.app.engine.messages import Finish, Record, RecorderBeat
from pulsebooth.app.pipe import Pipe
from pulsebooth.pipeline.core.clock import host_ns, seconds_since
from pulsebooth.pipeline.core.locks import hold_folder
from pulsebooth.pipeline.core.ring import Ring
from pulsebooth.pipeline.core.stream import RESUMED, StreamSpec
from pulsebooth.pipeline.recording.index import index_files, next_seq
from pulsebooth.pipeline.recording.writers import StreamWriter, prepare_encoder

_CAMERA_NAP_S, _SMALL_NAP_S = 0.03, 0.1


class _Job:
    """One stream of one take. It carries on after whatever an earlier recorder stored."""

    def __init__(self, order: Record, ring: Ring) -> None:
        self._lock = hold_folder(order.folder, wait_s=5)
        self._first_seq = order.first_seq
        self._flags = RESUMED if index_files(order.folder) else 0
        self.ring = ring
        self.seq = order.first_seq + next_seq(order.folder, ring.spec)
        self.end_seq: int | None = None
        self.overruns = 0
        self._writer = StreamWriter(order.folder, ring.spec)

    def step(self) -> bool:
        """Store one frame, or all the small samples that wait. False if there was nothing to store."""
        has_room = self._writer.tend()
        stop = self.ring.head if self.end_seq is None else self.end_seq
        if self.seq >= stop or not (has_room or self.end_seq):
            return False
        stamps, samples = self.ring.view(self.seq, self.seq + 1 if self.ring.spec.pixel_format else stop)
        self._writer.load(samples)
        # The source never waits for us, so it may have reused the slot, before or while we read it.
        if self.ring.holds(self.seq):
            self.seq += len(stamps)
            stamps["seq"] -= self._first_seq
            stamps["flags"][0] |= self._flags
            self._flags = 0
            self._writer.append(stamps)
        else:
            # Landing on the oldest slot would only be lapped again at once.
            resume = min(stop, max(self.seq + 1, self.ring.head - self.ring.capacity * 3 // 4))
            self.overruns += resume - self.seq
            self.seq = resume
        return True

    @property
    def written_seq(self) -> int:
        return self.seq - self._writer.unwritten

    @property
    def finished(self) -> bool:
        return self.end_seq is not None and self.written_seq >= self.end_seq

    def close(self) -> None:
        self._writer.close()
        self._lock.release()


def run(pipe: Pipe, camera: StreamSpec | None) -> None:
    """Record one camera, or all the small streams."""
    cv2.setNumThreads(0)
    nap_s = _CAMERA_NAP_S if camera else _SMALL_NAP_S
    if camera:
        prepare_encoder(camera)
    jobs: dict[str, _Job] = {}
    rings: dict[str, Ring] = {}  # kept between takes: mapping a large ring afresh costs page faults
    finish: Finish | None = None
    beat_ns = 0
    try:
        while True:
            if seconds_since(beat_ns) >= BEAT_S:
                beat_ns = host_ns()
                pipe.send(_beat(jobs))
            busy = any([job.step() for job in jobs.values()])  # noqa: C419 (every job takes its turn)
            # Beats go on until then, so that the engine can tell a slow disk from a hung recorder.
            if finish and all(job.finished for job in jobs.values()):
                _close(jobs)
                pipe.send(finish)
                finish = None
            if not pipe.poll(0 if busy else nap_s if jobs else BEAT_S):
                continue
            match pipe.recv():
                case Record() as order:
                    rings[order.ring.name] = rings.get(order.ring.name) or Ring(order.ring)
                    jobs[order.stream] = _Job(order, rings[order.ring.name])
                case Finish(end_seqs) as finish:
                    for name, job in jobs.items():
                        job.end_seq = end_seqs[name]
    except EOFError, ConnectionError:
        with suppress(OSError):
            _drain(jobs)


def _beat(jobs: dict[str, _Job]) -> RecorderBeat:
    beat = RecorderBeat(
        {n: job.written_seq for n, job in jobs.items()}, {n: job.overruns for n, job in jobs.items()}
    )
    for job in jobs.values():
        job.overruns = 0
    return beat


def _drain(jobs: dict[str, _Job]) -> None:
    for job in jobs.values():
        job.end_seq = job.ring.head if job.end_seq is None else job.end_seq
        while job.step():
            pass
    _close(jobs)


def _close(jobs: dict[str, _Job]) -> None:
    while jobs:
        jobs.popitem()[1].close()
