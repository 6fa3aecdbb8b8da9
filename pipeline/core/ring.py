"""One stream's newest samples in shared memory: one writer, any number of readers, no locks.

The writer never looks at readers, so none can block it. It marks a slot invalid, fills it, stores the
slot's `seq` and then advances the head. A reader checks `seq`, uses the slot and checks `seq` again.
That relies on the store order of x86-64; ARM would need fences.
"""

import math
from dataclasses import dataclass

import numpy as np

from pulsebooth.pipeline.core.shared_memory import SharedBlock, map_block
from pulsebooth.pipeline.core.stream import STAMP, UNKNOWN, Array, Stamp, StreamSpec

_HEADER_BYTES = 64
_INVALID = -1


@dataclass(frozen=True, slots=True)
class RingHandle:
    """All that another process needs to attach."""

    name: str
    spec: StreamSpec
    capacity: int

    @property
    def samples_offset(self) -> int:
        return math.ceil((_HEADER_BYTES + self.capacity * STAMP.itemsize) / 4096) * 4096

    @property
    def size(self) -> int:
        return self.samples_offset + self.capacity * self.spec.sample_bytes


def create_ring(spec: StreamSpec, capacity: int) -> tuple[SharedBlock, RingHandle]:
    block = SharedBlock(RingHandle("", spec, capacity).size)
    return block, RingHandle(block.name, spec, capacity)


class Ring:
    """A mapping of a ring, released when the last reference to it and to its views goes."""

    def __init__(self, handle: RingHandle, *, writable: bool = False) -> None:
        self.spec = handle.spec
        self.capacity = handle.capacity
        memory = map_block(handle.name, handle.size, writable=writable)
        self._head: Array = np.ndarray(1, np.int64, memory)
        self._stamps: Array = np.ndarray(self.capacity, STAMP, memory, _HEADER_BYTES)
        self._slot_seq = self._stamps["seq"]
        self._samples: Array = np.ndarray(
            (self.capacity, *self.spec.shape), self.spec.dtype, memory, handle.samples_offset
        )

    @property
    def head(self) -> int:
        """The `seq` that the next sample will get: the count of samples published."""
        return int(self._head[0])

    def claim(self) -> Array:
        """Writer: the slot to fill for the next sample. Safe to repeat before `publish`."""
        slot = self.head % self.capacity
        self._slot_seq[slot] = _INVALID
        return self._samples[slot, ...]

    def publish(self, stamp: Stamp, epoch: int = 0) -> None:
        """Writer: hand the claimed slot to the readers."""
        seq = self.head
        slot = seq % self.capacity
        device_ns = UNKNOWN if stamp.device_ns is None else stamp.device_ns
        device_count = UNKNOWN if stamp.device_count is None else stamp.device_count
        self._stamps[slot] = (_INVALID, stamp.host_ns, device_ns, device_count, epoch, stamp.flags)
        self._slot_seq[slot] = seq
        self._head[0] = seq + 1

    def holds(self, seq: int) -> bool:
        return 0 <= seq < self.head and bool(self._slot_seq[seq % self.capacity] == seq)

    def peek(self, seq: int) -> tuple[np.void, Array] | None:
        """The `view` of one sample, or None if the ring does not hold `seq`."""
        if not self.holds(seq):
            return None
        stamps, samples = self.view(seq, seq + 1)
        return stamps[0], samples[0, ...]

    def view(self, start: int, stop: int) -> tuple[Array, Array]:
        """Copied stamps and a view of the samples from `start` on, up to `stop` or the end of the memory.

        The writer may reuse slots at any time, in order: trust it only if `holds(start)` afterwards.
        """
        slots = slice(start % self.capacity, start % self.capacity + stop - start)
        return self._stamps[slots].copy(), self._samples[slots]

    def read(self, start: int, stop: int | None = None) -> tuple[Array, Array]:
        """Copies of the stamps and samples from `start` up to `stop` (the head) that the ring still holds."""
        head = self.head
        seqs = np.arange(max(start, head - self.capacity, 0), head if stop is None else min(stop, head))
        slots = seqs % self.capacity
        stamps, samples = self._stamps[slots], self._samples[slots]
        # The writer never waits for us, so it may have reused a slot during the copy.
        intact = self._slot_seq[slots] == seqs
        return (stamps, samples) if intact.all() else (stamps[intact], samples[intact])

    def stamps(self, start: int) -> Array:
        """Copies of the stamps alone, from `start` on."""
        head = self.head
        seqs = np.arange(max(start, head - self.capacity, 0), head)
        stamps: Array = self._stamps[seqs % self.capacity]
        return stamps.compress(self._slot_seq[seqs % self.capacity] == seqs)
