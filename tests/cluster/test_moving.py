import json

import pytest

from runreel.client import Client
from runreel.client.retention import Policies
from runreel.model import RunreelError
from runreel.store.catalog import Catalog, servers
from tests.cluster.conftest import KEY, Cluster, sharded
from tests.server.samples import sample_run
from tests.support.commands import runreel
from tests.support.server import Server
from tests.support.waiting import eventually


def test_folder_moves_to_a_cluster_and_its_backup_back_to_a_folder(tmp_path, postgres, clickhouse):
    kept, erased, last = sample_run("Ставка по вкладу?"), sample_run(), sample_run()
    old = Server(tmp_path / "old", {"RUNREEL_MASKING_KEY": KEY}, ["--auth", "--no-grpc"]).start()
    try:
        old.client.send(kept + erased)
        old.client.score(kept[0].trace_id, role="engineer", label="wrong", explanation="Last year's")
        Policies(old.client).erase(run=erased[0].trace_id)
        before = old.client.run(kept[0].trace_id)
        old.client.send(last)
    finally:
        old.kill()  # before the last run has its summary

    def check(url):
        with Client(url, old.key) as client:
            eventually(lambda: client.metrics().runs == 2)
            assert client.run(kept[0].trace_id) == before
            assert [row.verdict for row in client.runs("вклад").runs] == ["wrong"]
            with pytest.raises(RunreelError, match="erased"):
                client.send(erased)

    with Cluster(tmp_path, postgres, sharded(clickhouse)) as cluster:
        with Catalog(tmp_path, cluster.catalog) as catalog:
            servers.note(catalog, filling="move")  # as an attempt that broke off leaves it
        assert "has not finished" in runreel("serve", "--port", "0", **cluster.env).stderr
        moved = runreel("backup", "move", "--data", old.folder, "--json", **cluster.env)
        assert json.loads(moved.stdout).get("masking_key_matches"), moved.stderr
        again = runreel("backup", "move", "--data", old.folder, **cluster.env)
        assert (again.returncode, "in use" in again.stderr) == (2, True)
        check(url := cluster.start("--auth").url)
        made = runreel("backup", "create", tmp_path / "b.zip", RUNREEL_URL=url, RUNREEL_API_KEY=old.key)
        assert made.returncode == 0, made.stderr
        arguments = "--data", tmp_path / "new", "--erasures-from", cluster.catalog
        assert "another key" in runreel("backup", "restore", tmp_path / "b.zip", *arguments).stdout
    with Server(tmp_path / "new", arguments=["--auth", "--no-grpc"]) as new:
        check(new.url)


def test_encrypted_folder_and_its_backup_reach_a_cluster(tmp_path, postgres, clickhouse):
    spans, sealed = sample_run("a secret question"), {"RUNREEL_ENCRYPTION_KEY": "k" * 40}
    with Server(tmp_path / "old", sealed | {"RUNREEL_MASKING_KEY": KEY}, ["--no-grpc"]) as old:
        old.client.send(spans)
        runreel("backup", "create", tmp_path / "b.zip", RUNREEL_URL=old.url)
    for command in (["move", "--data", old.folder], ["restore", tmp_path / "b.zip", "--no-later-erasures"]):
        with Cluster(tmp_path, postgres, clickhouse) as cluster:
            result = runreel("backup", *command, **cluster.env, **sealed)
            assert "is not encrypted there" in result.stdout, result.stderr
            assert cluster.start().client.run(spans[0].trace_id).question == "a secret question"
