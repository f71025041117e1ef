"""Count each request to a provider once, however many spans describe it.

Our SDK's step stands for the call, or else the span nearest to the wire, since it sees each attempt. The
others become plain steps, and lend it what it lacks.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import astuple

from runreel.conventions.attempts import base_model, has_failed, is_generation, same_request
from runreel.conventions.facts import Facts
from runreel.conventions.readers import genai
from runreel.conventions.tree import NEARBY, Tree, encloses
from runreel.conventions.usage import fuller
from runreel.model import ModelCall, Usage
from runreel.model.cost import Billing

_OF_REQUEST = ("provider", "requested_model", "prompts", "messages", "tools", "streamed")
_OF_REPLY = ("resolved_model", "response_id", "output", "chosen_tools", "finish_reason", "ttft_ms")
_UNIQUE_ID = 20
"""An id of this length is not one that a server gives to every reply."""

_Call = tuple[Facts, ModelCall]


def merge_duplicate_calls(tree: Tree) -> None:
    calls = _calls(tree)
    if not calls:
        _count_agents(tree)
    if len(calls) < 2 or all(step.by_sdk for step, _ in calls) or _one_after_another(calls):
        return
    _join_late_replies(calls)
    for outer, inner in list(tree.nested("model")):
        if outer.model and not outer.by_sdk:
            alike = [s for s in inner if s.model and is_generation(s.model) == is_generation(outer.model)]
            for step in alike:
                step.caller = outer.caller or outer.span.parent_span_id
            _merge(outer, alike)
    for one, other in _twins(_calls(tree)):
        _merge(one, [other])


def _calls(tree: Tree) -> list[_Call]:
    return [(step, step.model) for step in tree.steps if step.model]


def _one_after_another(calls: list[_Call]) -> bool:
    """The usual case: one library's calls, each with a reply of its own, and none inside another."""
    ids = [call.response_id for _, call in calls if call.response_id]
    for (one, _), (later, _) in pairwise(calls):
        if (
            not one.span.end_ns < later.span.start_ns < later.span.end_ns
            or one.span.scope != later.span.scope
        ):
            return False
        if later.span.parent_span_id != one.span.parent_span_id:
            return False
    return len(ids) == len(set(ids))


def _count_agents(tree: Tree) -> None:
    """Where no model call was traced, the innermost agents' totals are all that is known of them."""
    for step in reversed(tree.steps):
        if step.kind == "agent" and (call := genai.model_call(step)).usage.input_tokens:
            genai.conclude(step, call)
            step.model, step.kind = call, "model"
    for outer, _ in list(tree.nested("model")):
        outer.model, outer.kind = None, "agent"


def _join_late_replies(calls: list[_Call]) -> None:
    """Logfire ends a streamed call's span as the stream opens, and logs the reply in a span of no length."""
    waiting: deque[_Call] = deque(maxlen=NEARBY)
    for step, call in calls:
        if step.by_sdk:
            continue
        if step.span.end_ns > step.span.start_ns:
            if not (call.output or call.error or call.response_id) and call.usage == Usage():
                waiting.append((step, call))
            continue
        for at, (opened, request) in enumerate(waiting):
            if opened.span.scope == step.span.scope and _agree(request, call):
                del waiting[at]
                request.resolved_model, request.streamed = None, True
                request.latency_ms = max(step.span.end_ns - request.start_ns, 0) / 1e6
                _merge(step, [opened])
                break


def _library(step: Facts) -> tuple[str, str]:
    """Two libraries that were handed one tracer share its scope, but not their attributes."""
    return step.span.scope, step.family


def _twins(calls: list[_Call]) -> Iterator[tuple[Facts, Facts]]:
    """Spans in different branches that describe one call: the one to drop, and the one to keep."""
    by_id = defaultdict[str, deque[_Call]](lambda: deque(maxlen=NEARBY))
    joined = {step.span.span_id: {_library(step)} for step, _ in calls}

    def pair(one: Facts, later: Facts) -> tuple[Facts, Facts]:
        scopes = sorted(joined[one.span.span_id] | joined[later.span.span_id])
        joined[one.span.span_id] = joined[later.span.span_id] = set(scopes[:NEARBY])
        return (later, one) if one.by_sdk else (one, later)

    for step, call in calls:
        if call.response_id:
            for other, known in reversed(by_id[call.response_id]):
                if other.model and step.model and _share_a_reply(other, known, step, call):
                    yield pair(other, step)
            by_id[call.response_id].append((step, call))
    if len({_library(step) for step, _ in calls}) == 1:
        return
    # A failed attempt has no reply id, and some libraries record none.
    recent: deque[_Call] = deque(maxlen=NEARBY)
    for step, call in calls:
        for other, known in reversed(recent):
            if (
                step.model
                and other.model
                and (encloses(other, step) or encloses(step, other))
                and joined[step.span.span_id].isdisjoint(joined[other.span.span_id])
                and not (call.response_id and known.response_id)
                and has_failed(call) == has_failed(known)
                and _agree(known, call)
            ):
                yield pair(other, step)
        recent.append((step, call))


def _share_a_reply(one: Facts, known: ModelCall, later: Facts, call: ModelCall) -> bool:
    """Some servers give every reply one id, so an id alone is not enough."""
    if one.by_sdk and later.by_sdk:
        return False
    overlap = later.span.start_ns <= one.span.end_ns
    if one.span.scope != later.span.scope and overlap:
        return True
    return (overlap or len(call.response_id or "") >= _UNIQUE_ID) and _agree(known, call)


def _agree(one: ModelCall, other: ModelCall) -> bool:
    """Nothing that both know tells them apart."""
    models = base_model(one), base_model(other)
    # Libraries differ on cached input, and miscount streams, so one count that agrees is enough.
    given, made = zip(astuple(one.usage)[:2], astuple(other.usage)[:2], strict=True)
    return (
        is_generation(one) == is_generation(other)
        and (None in models or models[0] == models[1])
        and (given[0] == given[1] or made[0] == made[1] is not None or None in given)
        and same_request(one, other)
    )


def _same_reply(one: ModelCall, other: ModelCall) -> bool:
    return one.response_id == other.response_id is not None or (
        astuple(one.usage)[:2] == astuple(other.usage)[:2] != (None, None)
    )


def _merge(extra: Facts, kept: list[Facts]) -> None:
    if (source := extra.model) is None or not kept:
        return
    calls = [(step, step.model) for step in kept if step.model]
    served = [pair for pair in calls if not has_failed(pair[1])]
    if len(served) > 1:  # a span over several calls has either their sum or the attributes of the last
        calls = served = [pair for pair in served if _same_reply(pair[1], source)][-1:]
    for step, call in calls:
        for name in _OF_REQUEST if has_failed(call) else _OF_REQUEST + _OF_REPLY:
            if not getattr(call, name):
                setattr(call, name, getattr(source, name))
        if not step.by_sdk:
            call.parameters = source.parameters | call.parameters
    for step, call in served:
        call.usage = fuller(call.usage, source.usage)
        call.billing = Billing(
            call.billing.tier or source.billing.tier, source.billing.tokens | call.billing.tokens
        )
        step.usd = step.usd or extra.usd
    extra.model, extra.kind, extra.cost = None, "other", None
