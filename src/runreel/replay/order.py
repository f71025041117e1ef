"""Line up two runs' steps where their order was chance.

Steps that overlap in time ran side by side, and so may the tools that one reply asked for together.
"""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import groupby
from typing import TypeVar

from runreel.model import Run, ToolCall

T = TypeVar("T")
Interval = tuple[int, int]


def interval(start_ns: int, latency_ms: float | None) -> Interval:
    return start_ns, start_ns + round((latency_ms or 0) * 1e6)


def timed_tools(run: Run) -> Iterator[tuple[Interval, ToolCall]]:
    """Tools that were asked for together all count from the end of that reply."""
    askers = [call for call in run.model_calls if call.chosen_tools]
    for tool in run.tool_calls:
        start, end = interval(tool.start_ns, tool.latency_ms)
        if place := bisect_right(askers, start, key=lambda call: call.start_ns):
            asker = askers[place - 1]
            if len(asker.chosen_tools) > 1 and tool.name in asker.chosen_tools:
                start = min(start, interval(asker.start_ns, asker.latency_ms)[1])
        yield (start, end), tool


def lined_up(
    a: Sequence[tuple[Interval, T]], b: Sequence[tuple[Interval, T]], *keys: Callable[[T], Hashable]
) -> tuple[list[T], list[T]]:
    """Both sides' steps, with those that ran side by side in either run in one order."""
    first, second = [step for _, step in a], [step for _, step in b]
    order = _following(first, _batches([time for time, _ in a]), second, keys)
    second, times = [second[n] for n in order], [b[n][0] for n in order]
    return [first[n] for n in _following(second, _batches(times), first, keys)], second


def in_order_of(leader: Sequence[T], steps: Sequence[T], key: Callable[[T], Hashable]) -> list[T]:
    """`steps` in the order of their counterparts. Those that have none by `key` pair in turn."""
    return [steps[n] for n in _following(leader, [0] * len(leader), steps, [key, lambda _: None])]


def _batches(times: Sequence[Interval]) -> list[int]:
    """For each step, a number that it shares with those that ran beside it."""
    numbers, batch, until = [0] * len(times), 0, 0
    for n in sorted(range(len(times)), key=times.__getitem__):
        batch = n if times[n][0] >= until else batch
        numbers[n], until = batch, max(until, times[n][1])
    return numbers


def _following(
    leader: Sequence[T], batches: Sequence[int], steps: Sequence[T], keys: Sequence[Callable[[T], Hashable]]
) -> list[int]:
    """The places of `steps`, with neighbours whose counterparts share a batch in the leader's order."""
    counterparts: dict[int, int] = {}
    for key in keys if len(set(batches)) < len(batches) else ():
        taken, free = set(counterparts.values()), defaultdict[Hashable, deque[int]](deque)
        for place, step in enumerate(leader):
            if place not in taken:
                free[key(step)].append(place)
        for n, step in enumerate(steps):
            if n not in counterparts and (waiting := free[key(step)]):
                counterparts[n] = waiting.popleft()
    groups = groupby(range(len(steps)), lambda n: batches[counterparts[n]] if n in counterparts else ~n)
    return [n for _, group in groups for n in sorted(group, key=lambda n: counterparts.get(n, 0))]
