"""Streams and graphs. Work runs at once, unless it is captured."""

import random
import threading
from collections import defaultdict
from dataclasses import dataclass
from graphlib import TopologicalSorter

from .device import Device


class _Current(threading.local):
    def __init__(self):
        self.streams = defaultdict(lambda: [Stream()])


_current, _dice, by_pointer = _Current(), random.Random(0), {}


def get_current_stream():
    return _current.streams[Device().id][-1]


class Graph:
    def __init__(self):
        self.graph, self.needs = self, {}

    def launch(self, stream=None):
        """In any order that the captured dependencies allow."""
        sorter, ready = TopologicalSorter(self.needs), []
        sorter.prepare()
        while sorter.is_active():
            ready += sorter.get_ready()
            work = ready.pop(_dice.randrange(len(ready)))
            work()
            sorter.done(work)


@dataclass
class Event:
    graph: Graph | None
    after: list

    def synchronize(self):
        if self.graph:
            raise RuntimeError("cudaErrorCapturedEvent")


class Stream:
    def __init__(self, non_blocking=False):
        self.device, self.ptr, self._graph, self._last = Device(), id(self), None, []
        by_pointer[self.ptr] = self

    def __enter__(self):
        Device().check_holds(self)
        _current.streams[self.device.id].append(self)
        return self

    def __exit__(self, *_):
        _current.streams[self.device.id].pop()

    def is_capturing(self):
        return self._graph is not None

    def enqueue(self, work):
        Device().check_holds(self)
        if not self._graph:
            return work()
        self._graph.needs[work], self._last = self._last, [work]
        return None

    def synchronize(self):
        if self._graph:
            raise RuntimeError("cudaErrorStreamCaptureUnsupported")

    def record(self):
        return Event(self._graph, self._last)

    def wait_event(self, event):
        if event.graph:
            self._last = [*(self._last if self._graph else ()), *event.after]
            self._graph = event.graph

    def begin_capture(self):
        self._graph, self._last = Graph(), []

    def end_capture(self):
        graph = self._graph
        for stream in list(by_pointer.values()):
            if stream._graph is graph:
                stream._graph = None
        awaited = {work for needs in [self._last, *graph.needs.values()] for work in needs}
        if awaited != graph.needs.keys():
            raise RuntimeError("cudaErrorStreamCaptureUnjoined")
        return graph
