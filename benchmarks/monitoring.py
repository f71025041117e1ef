"""What rules and alerts cost ingest, how fast a rule scores, and the speed of prompts and their pages.

python benchmarks/monitoring.py [--spans 25000] [--rounds 3] [--text FILE ...]
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

from server import ingest, median_ms, running, usage, write_bodies
from server_load import Load
from server_products import Runreel

import runreel
from runreel.client import Client
from runreel.client.monitoring import Monitoring, NewAlert, NewRule
from runreel.client.prompts import NewVersion, Prompts, Push

SENDERS = 4
BATCH = 500
CALLS = 100_000


def watch(monitoring):
    for name in ("numbers", "citations"):
        monitoring.set_rule(name, NewRule(evaluator=name, max_calls=10**9))
    monitoring.set_alert("slow", NewAlert(on="latency_p95", above=10**6))
    monitoring.set_alert("model", NewAlert(on="model_changed"))


def unwatch(monitoring):
    for rule in monitoring.rules():
        monitoring.remove_rule(rule.name)
    for alert in monitoring.alerts():
        monitoring.remove_alert(alert.name)


def done(monitoring):
    return sum(count for rule in monitoring.rules() for fate, count in rule.runs.items() if fate != "waiting")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spans", type=int, default=25_000, help="in each round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--text", type=Path, nargs="*", default=[])
    given = parser.parse_args()
    load, product, rates = Load(given.text), Runreel(), {"without": [], "with": [], "scored": []}
    cpu = {"without": [], "with": []}
    with tempfile.TemporaryDirectory() as name, running(product, folder := Path(name)) as (http, group, _):
        client = Client(url := str(http.base_url))
        monitoring = Monitoring(client)
        ingest(product, http, write_bodies(load, folder / "warm", 5000, BATCH), SENDERS)
        for turn, mode in enumerate(["without", "with"] * given.rounds):
            bodies = write_bodies(load, folder / str(turn), given.spans, BATCH)
            if mode == "with":
                watch(monitoring)
                ingest(product, http, write_bodies(load, folder / f"{turn}-first", 2500, BATCH), SENDERS)
                while not done(monitoring):
                    time.sleep(0.2)
            used = usage(group)[0]
            rates[mode].append(given.spans / ingest(product, http, bodies, SENDERS))
            cpu[mode].append((usage(group)[0] - used) / given.spans * 1e6)
            if mode == "with":
                before = done(monitoring)
                time.sleep(5)
                rates["scored"].append((done(monitoring) - before) / 5)
                unwatch(monitoring)
                time.sleep(2)
        for mode in ("without", "with"):
            each = ", ".join(f"{rate:,.0f}" for rate in rates[mode])
            print(f"Spans a second {mode} two rules on every run and two alerts: {each}")
            print(f"  µs of the server's CPU a span: {', '.join(f'{one:.0f}' for one in cpu[mode])}")
        print(f"Evaluations a second afterwards: {statistics.median(rates['scored']):,.0f}")

        Prompts(client).push(Push([NewVersion(name="system", template="Be brief. " * 400)], ["production"]))
        os.environ |= {"RUNREEL_URL": url, "RUNREEL_HOME": str(folder / "application")}
        runreel.get_prompt("system")
        start = time.process_time()
        for _ in range(CALLS):
            runreel.get_prompt("system")
        print(f"get_prompt, warm: {(time.process_time() - start) / CALLS * 1e6:.1f} µs of CPU")
        for path in ("/prompts", "/prompts?name=system", "/settings/alerts", "/settings/rules"):
            print(f"{path}: {median_ms(lambda path=path: http.get(path).raise_for_status()):.0f} ms")


if __name__ == "__main__":
    main()
