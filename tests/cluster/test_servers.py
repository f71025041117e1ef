import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx2
import psycopg
import pytest
from msgspec.structs import replace

from runreel.client.operations import status
from runreel.client.policies import OwnPrices
from runreel.client.retention import Policies
from runreel.conventions import ModelPrice
from runreel.model import RunreelError
from runreel.model import attributes as names
from runreel.store.placement import Placement
from runreel.store.remote import Remote
from tests.server.samples import sample_run, unique
from tests.support.commands import runreel
from tests.support.waiting import eventually


def count(cluster, source):
    with closing(Remote(Placement.parse(cluster.clickhouse))) as engine:
        return engine.select(dict, f"SELECT count() AS n FROM {source}")[0]["n"]


def totals(client, app):
    found = client.metrics(app=app)
    return found.runs, found.spans, found.usage.input_tokens


def test_what_one_server_acknowledged_the_other_shows_at_once(pair):
    first, second = (server.client for server in pair.servers)
    for writer, reader in ((first, second), (second, first)):
        run_id, word = f"order-{unique()}", unique()
        spans = sample_run(f"Какая ставка по вкладу {word}?", root={names.RUN_ID: run_id})
        writer.send(spans)
        assert len(reader.run(run_id).steps) == 5
        assert [row.run_id for row in reader.runs(f"вклад {word}").runs] == [run_id]
        reader.score(run_id, role="engineer", label="wrong")
        eventually(lambda: writer.runs(word, verdict="wrong").runs)  # noqa: B023
    assert (status(first).servers, abs((status(first).time - status(second).time).total_seconds()) < 60) == (
        2,
        True,
    )


def test_spans_scattered_over_servers_and_sent_twice_make_one_run_each(pair):
    app, shuffle, clients = unique(), random.Random(1), [server.client for server in pair.servers]
    runs = [sample_run(app=app) for _ in range(30)]
    rounds = [[run[place] for run in runs] for place in (4, 3, 2, 1, 0)]  # each moves every run's start
    sends = [(shuffle.choice(clients), spans[n::3]) for spans in rounds + rounds[:2] for n in range(3)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda send: send[0].send(send[1]), sends))
    for client in clients:
        eventually(lambda: totals(client, app) == (30, 150, 3000))  # noqa: B023
    assert {row.question for row in clients[0].runs(app=app).runs} == {"What is the rate?"}


def is_refused_as_erased(client, spans):
    """Another server learns of an erasure within seconds. What it takes meanwhile is hidden and purged."""
    try:
        client.send(spans)
    except RunreelError as error:
        return "erased" in str(error)
    return False


def test_erasure_and_holds_reach_every_server(pair):
    first, second = (server.client for server in pair.servers)
    user = f"u{unique()[:6]}x"
    gone, held = (sample_run(root={names.USER_ID: user}) for _ in range(2))
    second.send(gone + held)
    Policies(second).hold(held[0].trace_id, "case 7")
    result = Policies(first).erase(user=user)
    assert (result.erased, result.held) == ([gone[0].trace_id], [held[0].trace_id])
    with pytest.raises(RunreelError, match="No run"):
        second.run(gone[0].trace_id)
    eventually(lambda: not second.runs(gone[0].trace_id).runs)
    eventually(lambda: is_refused_as_erased(second, gone))
    with pytest.raises(RunreelError, match="No run"):
        second.run(gone[0].trace_id)
    for table in ("contents", "run_texts", "spans"):
        eventually(lambda: count(pair, f"{table} WHERE trace_id = '{gone[0].trace_id}'") == 0)  # noqa: B023
    assert first.run(held[0].trace_id).question


def test_price_set_on_one_server_holds_on_the_other(pair):
    first, second = (server.client for server in pair.servers)
    spans = sample_run(app=(app := unique()))
    spans[4].attributes |= {names.REQUESTED_MODEL: "own-7b", names.RESOLVED_MODEL: "own-7b"}
    Policies(first).set_prices(OwnPrices("USD", models={"own-7b": ModelPrice(1000, 5000)}))
    second.send(spans)
    eventually(lambda: first.metrics(app=app).cost.total == second.run(spans[0].trace_id).cost.total == 0.2)


def test_retries_and_exports_work_on_distributed_tables(pair):
    client, app = pair.servers[0].client, unique()
    failed = sample_run(app=app)
    client.send(failed + sample_run(app=app, root={names.RETRY_OF: failed[0].trace_id}))
    found = eventually(lambda: (m := client.metrics(app=app, by="model", every="day")).runs == 2 and m)
    assert (found.requests, found.client_retries) == (1, 1)
    assert b"".join(client.export(app=app, format="jsonl", content="full")).count(b"\n") == 2


def test_servers_answer_503_while_a_store_is_down_and_go_on_by_themselves(pair, postgres, monkeypatch):
    monkeypatch.setattr("runreel.client.api.PAUSES", (0.1,) * 3)
    server, spans = pair.servers[0], sample_run(app=(app := unique()))
    name, everywhere = pair.catalog.rpartition("/")[2], Placement.parse(pair.clickhouse)._everywhere

    def readiness():
        return httpx2.get(f"{server.url}/readyz", trust_env=False, timeout=60).status_code

    with closing(Remote(Placement.parse(pair.clickhouse))) as engine:
        engine.command(f"RENAME TABLE spans TO away{everywhere}")
        try:
            with pytest.raises(RunreelError, match="Check the ClickHouse server"):
                server.client.send(spans)
        finally:
            engine.command(f"RENAME TABLE away TO spans{everywhere}")
    server.client.send(spans)
    with psycopg.connect(f"{postgres}/postgres", autocommit=True) as db:
        db.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        try:
            db.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])
            eventually(lambda: readiness() == 503)
        finally:
            db.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    eventually(lambda: readiness() == 200)
    eventually(lambda: totals(server.client, app) == (1, 5, 100))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda url: {"RUNREEL_MASKING_KEY": "another"}, "masking key is not the one"),
        (lambda url: {"RUNREEL_CLICKHOUSE_URL": ""}, "would keep its runs apart"),
        (lambda url: {"RUNREEL_CATALOG_URL": ""}, "need a shared catalog"),
        (lambda url: {"RUNREEL_CLICKHOUSE_URL": url.replace("_test_", "_typo_")}, "in another ClickHouse"),
    ],
)
def test_server_that_does_not_fit_refuses_to_start(pair, change, message):
    done = runreel(
        "serve", "--port", "0", "--data", pair.folder / "alone", **pair.env | change(pair.clickhouse)
    )
    assert (done.returncode, message in (said := done.stderr)) == (2, True), said
    assert not any(secret in said for secret in (pair.env["RUNREEL_MASKING_KEY"], "front-password"))


def test_server_killed_under_load_loses_and_doubles_nothing(cluster):
    doomed, survivor = cluster.start(), cluster.start()
    killing, app = threading.Event(), unique()

    def send(number):
        """As behind a load balancer: halves of a run go to any server, and again on a failure."""
        spans = sample_run(app=app)
        for half, server in ((spans[2:], doomed), (spans[:2], (doomed, survivor)[number % 2])):
            try:
                server.client.send(half)
            except RunreelError:
                survivor.client.send(half)
        if number == 60:
            killing.set()

    with ThreadPoolExecutor(4) as pool:
        sent = pool.map(send, range(120))
        assert killing.wait(120)
        last = sample_run(app=app)
        doomed.client.send(last)  # acknowledged, and the server dies in the pause before its summary
        doomed.process.kill()
        list(sent)
    eventually(lambda: totals(survivor.client, app) == (121, 605, 12_100))
    assert len({row.trace_id for row in survivor.client.runs(app=app, limit=500).runs}) == 121
    assert count(cluster, "spans FINAL") == 605
    eventually(lambda: len(cluster.sql("SELECT id FROM servers")) == 1)
    survivor.client.send([replace(last[1], span_id="f" * 16)])
    assert survivor.stop() == 0
    assert cluster.sql("SELECT id FROM servers") == []
    assert count(cluster, "runs FINAL WHERE spans = 6") == 1
