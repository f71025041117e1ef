import pytest

from runreel.model import RunreelError
from runreel.store.folder import DataFolder
from runreel.store.schema import VERSION


def test_folder_is_private_and_cleared_of_unfinished_inserts(tmp_path):
    (tmp_path / "data").mkdir(mode=0o755)
    folder = DataFolder(tmp_path / "data")
    (folder.inserts / "left.raw").write_text("content")
    folder.close()
    DataFolder(folder.path).close()
    assert folder.path.stat().st_mode & 0o777 == 0o700
    assert list(folder.inserts.iterdir()) == []


def test_newer_data_is_refused_and_left_alone(tmp_path):
    (tmp_path / "runreel-version").write_text(f"{VERSION + 1}\n")
    with pytest.raises(RunreelError, match="newer Runreel"):
        DataFolder(tmp_path)
    assert not (tmp_path / "telemetry").exists()


def test_file_is_no_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(RunreelError, match="--data"):
        DataFolder(tmp_path / "file")
