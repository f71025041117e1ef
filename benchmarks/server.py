"""Ingest, queries, disk and start-up of the server, beside MLflow and Phoenix. Needs Linux.

Usage: python benchmarks/server.py [--spans 10000] [--mlflow VENV] [--phoenix VENV] [--text FILE ...]

Every product gets the same bodies after the same warm-up, and is timed until it lists every run.
With --phoenix, the benchmark moves into a network namespace that has only loopback.
"""

import argparse
import fcntl
import itertools
import os
import signal
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx2
from server_load import Load
from server_products import MLflow, Phoenix, Runreel, free_port, is_isolated

SPANS_IN_RUN = 5
SET_INTERFACE_FLAGS, INTERFACE_UP = 0x8914, 1


def options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--spans", type=int, default=10_000, help="sent in large batches")
    parser.add_argument("--batch", type=int, default=500, help="spans in a large batch")
    parser.add_argument("--senders", type=int, default=4, help="requests at a time")
    parser.add_argument("--small", type=int, default=400, help="requests of one run each")
    parser.add_argument("--split", type=int, default=5000, help="spans of runs that take two batches")
    parser.add_argument("--warm-up", type=int, default=500, help="spans before the clock starts")
    parser.add_argument(
        "--during", type=int, default=30_000, help="spans sent to Runreel while it is queried"
    )
    parser.add_argument("--mlflow", type=Path, help="the environment that MLflow is installed in")
    parser.add_argument("--phoenix", type=Path, help="the environment that Phoenix is installed in")
    parser.add_argument("--text", type=Path, nargs="*", default=[], help="prose to use, one file a language")
    return parser.parse_args()


@contextmanager
def running(product, folder):
    """Give a client, the process group and the seconds until ready."""
    port = free_port()
    command, settings = product.command(folder, port)
    env = {name: value for name, value in os.environ.items() if name in ("PATH", "LANG")}
    env |= {
        "HOME": str(folder),
        "DO_NOT_TRACK": "1",
        **{name: str(value) for name, value in settings.items()},
    }
    with (
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=900, trust_env=False) as http,
        (folder / "log").open("w") as log,
    ):
        start = time.perf_counter()
        process = subprocess.Popen(
            map(str, command), env=env, cwd=folder, stdout=log, stderr=log, process_group=0
        )
        try:
            while not is_ready(http, product):
                if process.poll() is not None:
                    raise RuntimeError(f"{product.name} ended:\n{(folder / 'log').read_text()}")
                time.sleep(0.03)
            yield http, process.pid, time.perf_counter() - start
        finally:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGTERM)
                process.wait(30)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def is_ready(http, product):
    with suppress(httpx2.TransportError):
        return http.get(product.health).is_success
    return False


def usage(group):
    """CPU seconds and resident bytes of a process group."""
    ticks = pages = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            if int(fields[2]) == group:
                ticks, pages = ticks + int(fields[11]) + int(fields[12]), pages + int(fields[21])
    return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE")


def ingest(product, http, bodies, senders):
    """Seconds until every run in `bodies`, which are files with their counts of runs, is listed."""
    headers = {"Content-Type": "application/x-protobuf", **product.headers}

    def send(path):
        while (
            reply := http.post("/v1/traces", content=path.read_bytes(), headers=headers)
        ).status_code == 503:
            time.sleep(0.5)
        reply.raise_for_status()

    goal, start = product.count(http) + sum(bodies.values()), time.perf_counter()
    with ThreadPoolExecutor(senders) as pool:
        list(pool.map(send, bodies))
    while product.count(http) < goal:
        time.sleep(0.02)
    return time.perf_counter() - start


def timed(query):
    start = time.perf_counter()
    if not query():
        raise RuntimeError("A query found nothing.")
    return (time.perf_counter() - start) * 1000


def median_ms(query):
    """Of 21 times, or as many as begin within three seconds."""
    times = []
    while len(times) < 21 and sum(times) < 3000:
        times.append(timed(query))
    return statistics.median(times)


def queries_of(product, http, words, trace_ids):
    runs = itertools.cycle(trace_ids)
    return {
        "list": partial(product.list, http),
        "one run": lambda: product.one(http, next(runs)),
        "percentiles": partial(product.percentiles, http),
        **{f"search, {kind} word": partial(product.search, http, word) for kind, word in words.items()},
    }


def during(queries, work):
    """The times of each query, asked in turn for as long as `work` takes."""
    times = {name: [] for name in queries}
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        while not working.done():
            for name, query in queries.items():
                times[name].append(timed(query))
        working.result()
    return times


def measure(product, folder, bodies, words, trace_ids, given):
    (folder / "data").mkdir(parents=True)
    with running(product, folder) as (http, group, ready):
        figures = {"start to ready, s": ready, "idle memory, MB": usage(group)[1] / 1e6}
        queries = queries_of(product, http, words, trace_ids)
        if bodies["warm"]:
            ingest(product, http, bodies["warm"], 1)
            time.sleep(3)

        def throughput(kind):
            spans, before = sum(bodies[kind].values()) * SPANS_IN_RUN, usage(group)[0]
            figures[f"{kind} requests, spans/s"] = spans / ingest(product, http, bodies[kind], given.senders)
            figures[f"{kind} requests, CPU µs/span"] = (usage(group)[0] - before) / spans * 1e6

        throughput("large")
        figures["memory after ingest, MB"] = usage(group)[1] / 1e6
        time.sleep(5)
        figures |= {f"{name}, ms": median_ms(query) for name, query in queries.items()}
        if isinstance(product, Runreel):
            again = queries_of(Runreel(again=True), http, words, trace_ids[:1])
            figures |= {f"{name}, asked again, ms": median_ms(query) for name, query in again.items()}
        kilobytes = subprocess.run(["du", "-sk", folder / "data"], capture_output=True).stdout.split()[0]
        figures["disk, MB"] = int(kilobytes) * 1024 / 1e6
        if bodies["small"]:
            throughput("small")
        if given.split:
            throughput("split")
        if bodies["during"] and isinstance(product, Runreel):
            sending = partial(ingest, product, http, bodies["during"], given.senders)
            for name, times in during(queries, sending).items():
                figures[f"{name} during ingest, ms"] = statistics.median(times)
    return figures


def write_bodies(load, folder, spans, batch, *, split=False):
    folder.mkdir()
    runs, each = spans // SPANS_IN_RUN, max(batch // SPANS_IN_RUN, 1)
    counts, bodies = [min(each, runs - first) for first in range(0, runs, each)], {}
    for body, count in load.split_bodies(counts) if split else ((load.body(n), n) for n in counts):
        path = folder / str(len(bodies))
        path.write_bytes(body)
        bodies[path] = count
    return bodies


def main():
    given = options()
    if given.phoenix:
        if not is_isolated():
            if os.environ.get("BENCHMARK_ISOLATED"):
                sys.exit("The new network namespace has more than loopback, so Phoenix was not started.")
            command = ["unshare", "--net", "--map-root-user", sys.executable, *sys.argv]
            os.execvpe(command[0], command, {**os.environ, "BENCHMARK_ISOLATED": "1"})
        with socket.socket() as control:
            fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", INTERFACE_UP))
    peers = [
        kind(path.absolute()) for kind, path in ((MLflow, given.mlflow), (Phoenix, given.phoenix)) if path
    ]
    load = Load(given.text)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        bodies = {"warm": write_bodies(load, scratch / "warm", given.warm_up, given.batch)}
        bodies["large"] = write_bodies(load, scratch / "large", given.spans, given.batch)
        trace_ids = load.trace_ids[::-37]
        bodies["small"] = write_bodies(load, scratch / "small", given.small * SPANS_IN_RUN, SPANS_IN_RUN)
        bodies["split"] = write_bodies(load, scratch / "split", given.split, given.batch, split=True)
        bodies["during"] = write_bodies(load, scratch / "during", given.during, given.batch)
        size = sum(path.stat().st_size for path in bodies["large"]) / given.spans
        print(
            f"{given.spans:,} spans of {size:,.0f} bytes, {given.senders} senders, {os.cpu_count()} cores\n"
        )
        results = {
            product.name: measure(product, scratch / product.name, bodies, load.words, trace_ids, given)
            for product in (Runreel(), *peers)
        }
    print(f"| | {' | '.join(results)} |\n|{'---|' * (len(results) + 1)}")
    for row in results["Runreel"]:
        cells = [f"{figures[row]:,.1f}" if row in figures else "" for figures in results.values()]
        print(f"| {row} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
