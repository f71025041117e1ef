"""Steps that ran side by side have no order."""

import json

import pytest

from runreel.conventions import build_run
from runreel.model import Span
from runreel.model import attributes as names
from runreel.replay import diff_runs


def tool(name):
    return {names.KIND: "tool", names.TOOL_NAME: name, names.TOOL_ARGUMENTS: "{}", names.TOOL_RESULT: "1"}


def search(id):
    return {
        names.KIND: "retriever",
        names.DOCUMENTS: json.dumps([{"id": id, "text": f"All about {id} here."}]),
    }


def model(name, system, asks=(), **parameters):
    calls = [{"type": "tool_call", "name": tool, "arguments": {}} for tool in asks]
    return {
        names.KIND: "model",
        names.REQUESTED_MODEL: name,
        names.PARAMETERS: json.dumps(parameters),
        names.INPUT_MESSAGES: json.dumps(
            [{"role": "system", "parts": [{"type": "text", "content": system}]}]
        ),
        names.OUTPUT_MESSAGES: json.dumps(
            [{"role": "assistant", "parts": calls or [{"type": "text", "content": "Fine."}]}]
        ),
    }


def run_of(*steps, overlapping=0, trace="1"):
    """The first `overlapping` steps run side by side, and the others in turn."""
    output = json.dumps({"run_id": trace * 32})
    about = {names.KIND: "run", names.ENTRYPOINT: "app:answer", names.INPUT: "{}", names.OUTPUT: output}
    spans = [Span(trace * 32, "f" * 16, None, "job", 0, 10**9, about)]
    for n, step in enumerate(steps, 1):
        start, end = n * 10**6, max(n, overlapping) * 10**6 + 1000
        spans.append(
            Span(trace * 32, f"{n:016x}", "f" * 16, step.get(names.TOOL_NAME, "step"), start, end, step)
        )
    return build_run(spans)


@pytest.mark.parametrize("overlaps", [(3, 0), (0, 3)])
def test_steps_that_overlapped_in_either_run_may_come_in_any_order(overlaps):
    steps = model("claude", "Classify.", max_tokens=9), tool("rates"), tool("fees")
    diff = diff_runs(run_of(*steps, overlapping=overlaps[0]), run_of(*steps[::-1], overlapping=overlaps[1]))
    assert (diff.same, diff.levels.reproduced) == (True, True)


def test_so_may_tools_that_one_reply_asked_for_together():
    asking = model("gpt", "Help.", asks=["rates", "fees"])
    diff = diff_runs(run_of(asking, tool("rates"), tool("fees")), run_of(asking, tool("fees"), tool("rates")))
    assert (diff.same, diff.levels.reproduced) == (True, True)


def test_tools_that_ran_in_turn_keep_their_order():
    diff = diff_runs(run_of(tool("check"), tool("pay")), run_of(tool("pay"), tool("check")))
    assert not diff.same
    assert [shift.text for shift in diff.conditions] == [
        "The run called pay(), check() in place of check(), pay()."
    ]


def test_a_models_settings_are_compared_with_those_of_the_same_request():
    a = run_of(model("claude", "Classify.", temperature=0), model("gpt", "Rewrite.", temperature=1))
    moved = run_of(model("gpt", "Rewrite.", temperature=1), model("claude", "Classify.", temperature=0))
    swapped = run_of(model("claude", "Classify.", temperature=1), model("gpt", "Rewrite.", temperature=0))
    assert diff_runs(a, moved).conditions == []
    assert [shift.name for shift in diff_runs(a, swapped).conditions] == ["temperature"]


def test_documents_have_the_order_in_which_the_model_read_them():
    read, swapped = (model("gpt", f"All about {x} here. All about {y} here.") for x, y in ("ab", "ba"))
    a = run_of(search("a"), search("b"), read)
    assert diff_runs(a, run_of(search("b"), search("a"), read)).conditions == []
    conditions = diff_runs(a, run_of(search("a"), search("b"), swapped)).conditions
    assert [shift.text for shift in conditions] == ["The documents came in another order."]


def test_a_runs_own_id_in_its_output_is_no_difference():
    assert diff_runs(run_of(tool("rates")), run_of(tool("rates"), trace="2")).same
