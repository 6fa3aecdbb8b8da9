"""A rig that is running: its sources, their recorders and the live analysis."""

import json
from collections.abc import Callable

import xxhash

from pulsebooth.app.engine.analysis import Analysis
from pulsebooth.app.engine.child import Child, end_all
from pulsebooth.app.engine.feed import Feed
from pulsebooth.app.engine.recorder import Recorder
from pulsebooth.app.engine.rings import OwnedRing
from pulsebooth.app.rig import Rig
from pulsebooth.pipeline.core.clock import host_ns, seconds_since
from pulsebooth.pipeline.core.files import home
from pulsebooth.pipeline.core.locks import hold
from pulsebooth.pipeline.core.source import SourceContext
from pulsebooth.pipeline.recording.journal import Event

_CAMERA_WAIT_S = 5
_BEHIND_FROM, _BEHIND_UNTIL = 0.5, 0.25  # shares of a ring


class RunningRig:
    def __init__(self, rig: Rig, report: Callable[[Event], None], *, live: bool) -> None:
        key = xxhash.xxh3_64_hexdigest(json.dumps(rig.settings(), sort_keys=True).encode())
        refusal = f"The rig {rig.name} is in use by another Pulsebooth. Close that one first."
        self._lock = hold(home() / "locks" / f"rig-{key}", refusal)
        self.name = rig.name
        self._origin_ns = host_ns()
        self.feeds = {
            name: Feed(config, SourceContext(name, self._origin_ns), report)
            for name, config in rig.streams.items()
        }
        self.analysis = Analysis() if live else None
        self.behind = False
        """Whether a recorder is far enough behind to put frames at risk."""
        self._shared_recorder = Recorder("small streams")
        self._camera_recorders: dict[str, Recorder] = {}

    @property
    def rig(self) -> Rig:
        """As it runs now, adjustments included."""
        return Rig(self.name, {name: feed.config for name, feed in self.feeds.items()})

    @property
    def rings(self) -> dict[str, OwnedRing]:
        """Everything that a take stores."""
        devices = {name: feed.ring for name, feed in self.feeds.items() if feed.ring}
        return devices | (self.analysis.rings if self.analysis else {})

    @property
    def recorders(self) -> list[Recorder]:
        return [self._shared_recorder, *self._camera_recorders.values()]

    @property
    def children(self) -> list[Child]:
        children = [feed.child for feed in self.feeds.values()] + [each.child for each in self.recorders]
        return [*children, self.analysis.child] if self.analysis else children

    @property
    def ready(self) -> bool:
        running = all(feed.status == "running" for feed in self.feeds.values())
        return running and all(recorder.ready for recorder in self.recorders)

    @property
    def buffer_share(self) -> float:
        rings = self.rings
        waiting = [(rings[n].reader, seq) for r in self.recorders for n, seq in r.next_seqs.items()]
        return min(1, max(((ring.head - seq) / ring.capacity for ring, seq in waiting), default=0))

    def recorder_of(self, stream: str) -> Recorder:
        return self._camera_recorders.get(stream, self._shared_recorder)

    def tick(self, *, recording: bool) -> None:
        for name, feed in self.feeds.items():
            feed.tick()
            spec = feed.ring.handle.spec if feed.ring else None
            if spec and spec.kind == "camera" and name not in self._camera_recorders:
                self._camera_recorders[name] = Recorder(name, spec)
        for recorder in self.recorders:
            for name, lost in recorder.tick().items():
                if name in self.feeds:
                    self.feeds[name].lost += lost
        self.behind = self.buffer_share > (_BEHIND_UNTIL if self.behind else _BEHIND_FROM)
        if self.analysis:
            self.analysis.tick()
            settled = all(feed.ring or feed.status == "down" for feed in self.feeds.values())
            if settled or seconds_since(self._origin_ns) > _CAMERA_WAIT_S:
                handles = {name: feed.ring.handle for name, feed in self.feeds.items() if feed.ring}
                # Its low priority is not enough: on a full machine it still takes a share of its core.
                self.analysis.watch(handles, recording=recording, paused=self.behind)

    def close(self) -> None:
        end_all(self.children)
        for ring in self.rings.values():
            ring.close()
        self._lock.release()
