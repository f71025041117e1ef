import json
import threading
import zipfile

import pytest
from msgspec.structs import replace

from runreel.client.admin import Admin
from runreel.client.retention import Policies
from runreel.model import RunreelError
from runreel.store.archive import MANIFEST
from runreel.store.restoring import Target, restore
from tests.server.samples import sample_run
from tests.support.commands import runreel
from tests.support.server import Server

ENCRYPTED = {"RUNREEL_ENCRYPTION_KEY": "k" * 40}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A backup that was made while runs came in, and after which one of its runs was erased."""
    folder, acknowledged, done = tmp_path_factory.mktemp("backup"), [], threading.Event()
    with Server(folder / "old", arguments=["--no-grpc"]) as server:

        def send():
            while not done.wait(0.02):
                server.client.send(spans := sample_run())
                acknowledged.append(spans[0].trace_id)

        erased, kept = sample_run("Моя тайна"), sample_run()
        kept.append(replace(kept[2], span_id="b" * 16, attributes={"picture": "QUJD" * 2_500_000}))
        server.client.send(erased + kept)
        Admin(server.client).create_key("leaked", ["ingest"])
        Admin(server.client).create_user("leaver")
        sender = threading.Thread(target=send)
        sender.start()
        try:
            while len(before := list(acknowledged)) < 5:
                done.wait(0.05)
            result = runreel("backup", "create", folder / "b.zip", RUNREEL_URL=server.url)
        finally:
            done.set()
            sender.join()
        assert "masking key is not in it" in result.stdout, result.stderr
        Policies(server.client).erase(run=erased[0].trace_id)
        Policies(server.client).hold(kept[0].trace_id, "case 7")
        Admin(server.client).revoke_key(Admin(server.client).keys()[0].id)
        Admin(server.client).change_user("leaver", disabled=True)
    return folder, before, erased[0].trace_id, kept


def test_backup_under_load_restores_whole_runs_and_keeps_later_erasures(made):
    folder, before, erased, kept = made
    arguments = "--data", folder / "new", "--erasures-from", folder / "old", "--json"
    result = json.loads(runreel("backup", "restore", folder / "b.zip", *arguments).stdout)
    assert (result["erased_again"], result["masking_key_matches"]) == (1, True)
    with Server(folder / "new", arguments=["--no-grpc"]) as server:
        listed = [json.loads(line) for line in b"".join(server.client.export(format="jsonl")).splitlines()]
        assert {*before, kept[0].trace_id} <= {row["trace_id"] for row in listed}
        assert server.client.metrics().spans == 5 * len(listed) + 1 == result["totals"]["spans"] - 5
        assert {server.client.run(row["trace_id"]).content for row in listed} == {"kept"}
        assert kept[-1] in server.client.spans(kept[0].trace_id).spans
        assert server.client.runs("тайна").runs == []
        assert [hold.reason for hold in Policies(server.client).holds()] == ["case 7"]
        [key] = Admin(server.client).keys()
        assert key.revoked_at
        assert [user.disabled for user in Admin(server.client).users()] == [True]
        with pytest.raises(RunreelError, match="No run"):
            server.client.run(erased)
    again = runreel("backup", "restore", folder / "b.zip", *arguments)
    assert (again.returncode, "left as it is" in again.stderr) == (2, True)


def test_restore_asks_about_erasures_first(made, tmp_path):
    result = runreel("backup", "restore", made[0] / "b.zip", "--data", tmp_path / "new")
    assert (result.returncode, "--erasures-from" in result.stderr, (tmp_path / "new").exists()) == (
        2,
        True,
        False,
    )


def test_cut_or_newer_backup_is_refused(made, tmp_path):
    whole = (made[0] / "b.zip").read_bytes()
    (tmp_path / "cut.zip").write_bytes(whole[:-100])
    with pytest.raises(RunreelError, match="not a whole"):
        restore(tmp_path / "cut.zip", Target(tmp_path / "new"))
    manifest = json.loads(zipfile.ZipFile(made[0] / "b.zip").read(MANIFEST))
    for field in ("format", "schema"):
        with zipfile.ZipFile(tmp_path / "newer.zip", "w") as newer:
            newer.writestr(MANIFEST, json.dumps(manifest | {field: 99}))
        with pytest.raises(RunreelError, match="newer Runreel"):
            restore(tmp_path / "newer.zip", Target(tmp_path / "new"))


def test_restore_that_breaks_off_is_not_served_and_can_be_run_again(made, tmp_path):
    whole = bytearray((made[0] / "b.zip").read_bytes())
    piece = next(one for one in zipfile.ZipFile(made[0] / "b.zip").infolist() if "contents" in one.filename)
    whole[piece.header_offset + 200] ^= 255
    (tmp_path / "bad.zip").write_bytes(whole)
    arguments = "--data", tmp_path / "new", "--no-later-erasures"
    assert "damaged in contents" in runreel("backup", "restore", tmp_path / "bad.zip", *arguments).stderr
    assert "has not finished" in runreel("serve", "--port", "0", *arguments[:2]).stderr
    assert "are back" in runreel("backup", "restore", made[0] / "b.zip", *arguments).stdout


def test_backup_of_an_encrypted_folder_is_encrypted(tmp_path):
    spans, file = sample_run("a secret question"), tmp_path / "b.zip"
    with Server(tmp_path / "old", ENCRYPTED, ["--no-grpc"]) as server:
        server.client.send(spans)
        runreel("backup", "create", file, RUNREEL_URL=server.url)
    with zipfile.ZipFile(file) as archive:
        assert not any(
            b"secret" in (data := archive.read(n)) or b"SQLite" in data for n in archive.namelist()
        )
    with pytest.raises(RunreelError, match="no key is set"):
        restore(file, Target(tmp_path / "new"))
    runreel("backup", "restore", file, "--data", tmp_path / "new", "--no-later-erasures", **ENCRYPTED)
    with Server(tmp_path / "new", ENCRYPTED, ["--no-grpc"]) as server:
        assert server.client.run(spans[0].trace_id).question == "a secret question"
