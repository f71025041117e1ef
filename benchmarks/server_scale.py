"""Queries and pages of the server at a million spans, at rest and during ingest. Needs Linux.

Usage: python benchmarks/server_scale.py [--spans 1000000] [--text FILE ...]

Sending that many takes long, so 10,000 spans are sent and their rows are then copied under new trace ids.
The search index therefore has the vocabulary of 10,000 spans. `server.py --spans 1000000` sends them all.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from server import SPANS_IN_RUN, during, ingest, median_ms, queries_of, running, usage, write_bodies
from server_load import Load
from server_products import Runreel

from runreel.store.embedded import Embedded
from runreel.store.engine import ALL_CORES
from runreel.store.folder import DataFolder

SENT, BATCH, SENDERS = 10_000, 500, 4
OTHER_PAGES = ("/dashboard", "/problems", "/review", "/judges", "/prompts", "/evals")
COPIES_AT_ONCE = 10
ID = "lower(hex(sipHash128(trace_id, copy)))"
EARLIER = "started_at - toIntervalMinute(10 * copy) AS started_at"
CHANGES = {
    "spans": f"replaceAll(data, trace_id, {ID}) AS data",
    "contents": "data AS data",
    "run_texts": EARLIER,
    "runs": f"{EARLIER}, {ID} AS run_id",
}


def copy_rows(data, copies):
    """Runs in a process of its own, since the engine keeps a folder until its process ends."""
    with closing(Embedded(DataFolder(data))) as engine:
        for table, changes in CHANGES.items():
            engine.command(f"CREATE TABLE sent ENGINE = Memory AS SELECT * FROM {table} FINAL")
            for first in range(1, copies, COPIES_AT_ONCE):
                numbers = f"arrayJoin(range({first}, {min(first + COPIES_AT_ONCE, copies)}))"
                engine.command(
                    f"INSERT INTO {table} SELECT * EXCEPT copy REPLACE ({ID} AS trace_id, {changes}) "
                    f"FROM (SELECT *, {numbers} AS copy FROM sent) {ALL_CORES}, max_insert_threads = 2"
                )
            engine.command("DROP TABLE sent")


def await_rest(group, seconds=60):
    """Until merges are over: a second in which the server uses little CPU."""
    for _ in range(seconds):
        before = usage(group)[0]
        time.sleep(1)
        if usage(group)[0] - before < 0.1:
            return


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--spans", type=int, default=1_000_000)
    parser.add_argument("--during", type=int, default=30_000, help="spans sent while it is queried")
    parser.add_argument("--text", type=Path, nargs="*", default=[], help="prose to use, one file a language")
    parser.add_argument("--copy-in", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.copy_in:
        copy_rows(given.copy_in, given.spans // SENT)
        return
    load, product = Load(given.text), Runreel()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with running(product, folder) as (http, _, _):
            ingest(product, http, write_bodies(load, folder / "sent", SENT, BATCH), SENDERS)
        copying = [sys.executable, __file__, "--copy-in", folder / "data", "--spans", str(given.spans)]
        subprocess.run(copying, check=True)
        trace_ids, more = load.trace_ids[::-37], write_bodies(load, folder / "during", given.during, BATCH)
        with running(product, folder) as (http, group, ready):
            await_rest(group)
            print(f"{product.count(http) * SPANS_IN_RUN:,} spans, ready in {ready:.1f} s\n")
            queries = queries_of(product, http, load.words, trace_ids)
            for path in ("/", f"/?q={load.words['common']}", f"/runs/{trace_ids[0]}", *OTHER_PAGES):
                queries[f"page {path[:14]}"] = partial(
                    lambda path: http.get(path, follow_redirects=True).raise_for_status(), path
                )
            at_rest = {name: median_ms(query) for name, query in queries.items()}
            busy = during(queries, partial(ingest, product, http, more, SENDERS))
    print("| Median, ms | At rest | During ingest |\n|---|---|---|")
    for name, times in busy.items():
        print(f"| {name} | {at_rest[name]:.0f} | {statistics.median(times):.0f} |")


if __name__ == "__main__":
    main()
