"""A run as one row of `runs`, for lists and figures, and one of `run_texts`, for previews and search."""

import hashlib
import logging
from collections.abc import Iterable
from datetime import datetime
from importlib.metadata import version
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from runreel.client import Trace
from runreel.conventions import Pricing
from runreel.model import ModelCall, Run
from runreel.model.score import DIAGNOSIS, PASSES, standing
from runreel.store import clock, row_binary
from runreel.store.traces import derive_run
from runreel.store.words import words_of_trace

PREVIEW_LENGTH = 240
TEXT_COLUMNS = ("project", "revision", "received_at", "started_at", "trace_id", "question", "answer", "words")
# What a run's metadata alone may not tell, and so is carried over once its content is gone.
FROM_CONTENT = ("outcome", "tools", "tool_calls", "repaired", "uncited", "no_data", "route_reasons")

log = logging.getLogger(__name__)
_encode = msgspec.json.Encoder().encode


class Prices(Struct):
    """`mark` changes with anything that can change a cost, so that outdated rows can be found."""

    pricing: Pricing
    mark: str

    @classmethod
    def of(cls, pricing: Pricing) -> "Prices":
        basis = msgspec.json.encode([pricing, version("genai-prices"), version("runreel")], order="sorted")
        return cls(pricing, hashlib.sha256(basis).hexdigest()[:16])


class Summary(Struct):
    """Both rows without what only the store knows: project, revision and receipt."""

    started_at: datetime
    prices: str
    run: bytes
    """In JSON."""
    text: bytes | None
    """In RowBinary."""


def summarise(trace: Trace, prices: Prices, earlier: dict[str, Any] | None = None) -> Summary | None:
    """`earlier` is the run's last row. None is given for a trace that cannot be listed."""
    if not trace.spans:  # log records may come before their spans
        return None
    try:
        run = derive_run(trace, prices.pricing, brief=True)
        run.started_at = min(run.started_at, clock.LATEST)
        row = _run_row(run)
        row["prices"] = prices.mark
        if trace.content == "kept" or not earlier:
            text = _text_row(run, trace)
        else:
            text = None
            row |= {name: earlier[name] for name in FROM_CONTENT}
        return Summary(run.started_at, prices.mark, _encode(row), text)
    except Exception:  # one trace must not keep all others out of the lists
        log.exception("Trace %s cannot be listed", trace.spans[0].trace_id)
        return None


def _run_row(run: Run) -> dict[str, Any]:
    """The engine stores None as '' in the columns that cannot be null."""
    calls = run.model_calls
    scores, current = standing(run.scores, every_version=True), standing(run.scores)
    costs = _cost_by_model(calls)
    verdicts = [score.label for score in scores if score.kind == "human" and score.label]
    cleared = verdicts and PASSES.get(verdicts[-1])
    diagnosed = [] if cleared else [score for score in run.scores if score.evaluator == DIAGNOSIS][-1:]
    return {
        **asdict(run.usage),
        **asdict(run.signals),
        "started_at": run.started_at,
        "trace_id": run.trace_id,
        "run_id": run.run_id,
        "name": run.name[:PREVIEW_LENGTH],
        "source": run.source,
        "app": run.app,
        "release": run.release,
        "environment": run.environment,
        "feature": run.feature,
        "conversation_id": run.conversation_id,
        "request_id": run.request_id,
        "user_id": run.user_id,
        "retry_of": run.retry_of,
        "parent": run.parent,
        "replay_of": run.replay_of,
        "outcome": run.outcome,
        "spans": len(run.steps),
        "errors": sum(step.error is not None for step in run.steps),
        "latency_ms": run.latency_ms,
        "ttft_ms": run.ttft_ms,
        "model_cost": run.cost.model,
        "tool_cost": run.cost.tool,
        "infrastructure_cost": run.cost.infrastructure,
        "cost": run.cost.total,
        "currency": run.cost.currency,
        "providers": _distinct(call.provider for call in calls),
        "requested_models": _distinct(call.requested_model for call in calls),
        "models": list(costs),
        "model_costs": list(costs.values()),
        "route_reasons": _distinct(call.route_reason for call in calls),
        "prompt_names": [prompt.name for prompt in run.prompts],
        "prompt_versions": [prompt.version for prompt in run.prompts],
        "tools": _distinct(call.name for call in run.tool_calls),
        "model_calls": len(calls),
        "replayable": not run.replay_gaps,
        "verdict": verdicts[-1] if verdicts else None,
        "causes": _distinct(cause for score in (*scores, *diagnosed) for cause in score.causes),
        "failed_evaluators": _distinct(score.evaluator for score in current if score.passed is False),
        "score_evaluators": [score.evaluator for score in scores],
        "score_versions": [score.version for score in scores],
        "score_axes": [score.axis for score in scores],
        "score_kinds": [score.kind for score in scores],
        "score_labels": [score.label for score in scores],
        "score_passed": [score.passed for score in scores],
        "score_values": [score.value for score in scores],
    }


def _text_row(run: Run, trace: Trace) -> bytes:
    previews = ((said or "")[:PREVIEW_LENGTH] for said in (run.question, run.answer))
    texts = (text.encode(errors="replace") for text in (run.trace_id, *previews, words_of_trace(trace)))
    return row_binary.time(run.started_at) + row_binary.strings(*texts)


def _cost_by_model(calls: list[ModelCall]) -> dict[str, float | None]:
    costs: dict[str, float | None] = {}
    for call in calls:
        if model := call.resolved_model or call.requested_model:
            known = costs.get(model, 0.0)
            costs[model] = None if known is None or call.cost is None else known + call.cost
    return costs


def _distinct(names: Iterable[str | None]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name]
