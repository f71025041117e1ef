"""How often `explain` puts the injected cause first, and how often it blames a healthy run.

    python benchmarks/diagnosis.py [APP ...] [--seed N] [--misses] [--agent-failures DIR] [--captures DIR]

Each application in diagnosis_apps/ is recorded through the SDK and a provider's own client, against scripted
replies. Faults are injected, so the labels come from the injection. A run is compared with the good runs that
`similar_good` picks from a separate set of healthy ones, as on a server.
"""

import argparse
import importlib
import json
import random
import tomllib
from collections import Counter
from itertools import cycle, islice
from pathlib import Path
from types import SimpleNamespace

from diagnosis_apps import conversations, faults
from diagnosis_apps.script import Errand, Topic
from msgspec.structs import replace

from runreel.conventions import build_run
from runreel.diagnose import explain, similar_good
from runreel.model import Score
from runreel.otlp import decode_logs, decode_spans
from runreel.sdk.capture import capture

SETS = ("bank", "airline", "telecom", "staff", "airline.more", "insurer", "staff.utility", "insurer.rental")
PER_CAUSE, HEALTHY, EARLIER, SLIPS = 20, 99, 22, 50


def load(name):
    """An application's module, with the texts of NAME.toml as constants."""
    app = importlib.reload(importlib.import_module(f"diagnosis_apps.{name.partition('.')[0]}"))
    texts = tomllib.loads(Path(app.__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))
    texts["topics"] = [Topic(**topic) for topic in texts["topics"]]
    texts["errands"] = [Errand(**errand) for errand in texts["errands"]]
    vars(app).update({key.upper(): value for key, value in texts.items()})
    return app


def record(app, kinds, count, rng):
    for kind in islice(cycle(kinds), count):
        script = app.stage.script = faults.write(app, kind, rng)
        with capture() as captured:
            app.answer(script.question, script.history)
        yield kind, build_run(captured.spans)


def judged_wrong(run):
    ids = {"run_id": run.run_id, "trace_id": run.trace_id, "span_id": run.root_span_id}
    review = {"evaluator": "review", "version": "1", "kind": "human", "role": "support", "label": "wrong"}
    return replace(run, scores=[Score(id="1", created_at=run.started_at, passed=False, **ids, **review)])


def good_runs(run, earlier):
    clean = {"failed_evaluators": [], "causes": [], "verdict": None}
    rows = [SimpleNamespace(trace_id=key, question=other.question, **clean) for key, other in earlier.items()]
    return similar_good(run, lambda *_: SimpleNamespace(runs=rows), earlier.__getitem__)


def measure(name, seed, show_misses):
    app, rng = load(name), random.Random(seed)
    earlier = {run.trace_id: run for _, run in record(app, faults.HEALTHY, EARLIER, rng)}
    faulty = [pair for kinds in faults.FAULTS.values() for pair in record(app, kinds, PER_CAUSE, rng)]
    trials = {
        "right cause first, no scores": faulty,
        'right cause first, "wrong" verdict': [(kind, judged_wrong(run)) for kind, run in faulty],
        "healthy and given no cause": list(record(app, faults.HEALTHY, HEALTHY, rng)),
        "one wrong figure among right ones": list(record(app, ["slip"], SLIPS, rng)),
    }
    for label, runs in trials.items():
        missed = Counter()
        for kind, run in runs:
            diagnosis = explain(run, good=good_runs(run, earlier))
            if next(iter(diagnosis.causes), None) != faults.CAUSE.get(kind):
                missed[kind] += 1
                if show_misses:
                    rules = [finding.rule + "?" * (not finding.firm) for finding in diagnosis.findings]
                    print(f"    {kind}: {run.question!r} -> {run.answer!r} {rules}")
        print(f"{name:14} {label:36} {len(runs) - missed.total():3} of {len(runs)}  missed: {dict(missed)}")


def measure_conversations(folder):
    labels = [json.loads(line) for line in (folder / "labels.jsonl").read_text(encoding="utf-8").splitlines()]
    first = anywhere = 0
    for label in labels:
        messages = json.loads((folder / label["file"]).read_text(encoding="utf-8"))["messages"]
        run, places = conversations.record(messages)
        found = [places.get(finding.span_id) for finding in explain(judged_wrong(run)).findings]
        first += found[:1] == [label["root_step"]]
        anywhere += label["root_step"] in found
        print(f"    {label['file']}: labelled {label['root_step']}, found {found}")
    print(
        f"agent failures: labelled step first in {first} of {len(labels)}, among the findings in {anywhere}"
    )


def measure_captures(folder):
    traces, blamed = sorted(path for path in folder.iterdir() if path.is_dir()), 0
    for trace in traces:
        run = build_run(decoded(trace, "traces", decode_spans), decoded(trace, "logs", decode_logs))
        if (diagnosis := explain(run)).causes:
            blamed += 1
            print(f"    {trace.name}: {diagnosis.summary}")
    print(f"captures: a cause in {blamed} of {len(traces)}")


def decoded(trace, signal, decode):
    bodies = sorted(trace.glob(f"*{signal}.*"))
    return [item for body in bodies for item in decode(body.read_bytes(), json=body.suffix == ".json").items]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apps", nargs="*", default=SETS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--misses", action="store_true", help="print each run that was misjudged")
    parser.add_argument("--agent-failures", type=Path, help="conversations, with labels.jsonl")
    parser.add_argument("--captures", type=Path, help="a folder of OTLP bodies for each healthy trace")
    arguments = parser.parse_args()
    for name in arguments.apps:
        measure(name, arguments.seed, arguments.misses)
    if arguments.agent_failures:
        measure_conversations(arguments.agent_failures)
    if arguments.captures:
        measure_captures(arguments.captures)


if __name__ == "__main__":
    main()
