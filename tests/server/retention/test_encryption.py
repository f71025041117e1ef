import os
import subprocess
import sys

import pytest

from runreel.client.policies import OwnPrices
from runreel.client.retention import Policies
from runreel.conventions import ModelPrice
from runreel.model import RunreelError
from runreel.store.encryption import KEY_FILE_VARIABLE, KEY_VARIABLE
from runreel.store.folder import DataFolder
from tests.server.retention.conftest import Project
from tests.support.disk import files_with
from tests.support.server import Server

KEY = "0f" * 32

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Encryption at rest needs Linux.")


def project_of(server):
    return Project("default", server.client, Policies(server.client), server.folder)


def test_encrypted_folder_shows_nothing_and_opens_whole_after_a_crash_and_a_move(tmp_path):
    with Server(tmp_path / "data", {KEY_VARIABLE: KEY}) as server:
        project = project_of(server)
        (id, said, _), (erased, _, spans) = project.send(), project.send()
        project.policies.set_prices(OwnPrices(models={"gpt-4o-mini": ModelPrice(1000, 1000)}))
        assert project.client.download(f"/api/v1/runs/{id}/bundle")
        assert list(project.listed(said)) == [id]
        project.policies.erase(run=erased)
        server.kill()
    assert server.ready["encrypted"]
    for secret in (said, KEY, "get_terms"):
        assert files_with(server.folder, secret) == []

    moved = server.folder.rename(tmp_path / "данные & <more>")
    (key_file := tmp_path / "key").write_text(f"\ufeff{KEY}\r\n")
    with Server(moved, {KEY_FILE_VARIABLE: str(key_file)}) as server:
        project = project_of(server)
        assert said in project.client.run(id).question
        assert list(project.listed()) == list(project.listed(said)) == [id]
        assert project.client.metrics().cost.total == pytest.approx(0.12)
        assert project.policies.verify().damaged == []
        with pytest.raises(RunreelError, match="erased"):
            project.client.send(spans)

    command = [sys.executable, "-m", "runreel", "serve", "--data", moved, "--port", "0"]
    refused = subprocess.run(command, capture_output=True, text=True, env=os.environ, check=False)
    assert refused.returncode == 2
    assert "is encrypted, and no key is set" in refused.stderr


@pytest.mark.parametrize(
    ("key", "cause"), [("1" * 64, "not the one"), ("", "0 characters"), ("x", "32 or more")]
)
def test_wrong_key_is_named(tmp_path, monkeypatch, key, cause):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    DataFolder(tmp_path).close()
    monkeypatch.setenv(KEY_VARIABLE, key)
    with pytest.raises(RunreelError, match=cause):
        DataFolder(tmp_path)


def test_key_for_a_plain_folder_is_refused(tmp_path, monkeypatch):
    (tmp_path / "telemetry" / "store").mkdir(parents=True)
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with pytest.raises(RunreelError, match="not encrypted"):
        DataFolder(tmp_path)
