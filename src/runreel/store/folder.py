"""A data folder: private to its owner, held by one process, and marked with its schema version."""

import fcntl
import hashlib
import os
import shutil
from pathlib import Path

from runreel.model import RunreelError
from runreel.store import schema
from runreel.store.encryption import disk_key
from runreel.store.migrations import steps_after

VERSION_FILE = "runreel-version"
LOCK_FILE = "runreel.lock"
IN_MEMORY = Path("/dev/shm")


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        self.telemetry = self.path / "telemetry"
        self.inserts = self.path / "inserts.tmp"
        """For passing files, which hold content in the clear. It is emptied at each start."""
        self.key: str | None = None
        if "?" in str(self.path):  # the engine would read the rest as its options
            raise RunreelError(f"The path of the data folder cannot hold a question mark: {self.path}")
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not any(self.path.iterdir()):  # a folder with other files keeps its mode; ours are private
                self.path.chmod(0o700)
            self._lock = (self.path / LOCK_FILE).open("a+", encoding="utf-8")
        except OSError as error:
            raise RunreelError(
                f"{self.path} cannot be the data folder: {error.strerror}. Choose another with --data."
            ) from None
        try:
            self._take()
            self._check_version()
            self.key = disk_key(self.path, is_new=not any(self.telemetry.glob("*")))
            if self.key:
                self.inserts = IN_MEMORY / f"runreel-{hashlib.sha256(bytes(self.path)).hexdigest()[:16]}"
            shutil.rmtree(self.inserts, ignore_errors=True)
            self.inserts.mkdir(mode=0o700)
            self.telemetry.mkdir(mode=0o700, exist_ok=True)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self.key:
            shutil.rmtree(self.inserts, ignore_errors=True)
        self._lock.close()

    def _take(self) -> None:
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            owner = (self.path / LOCK_FILE).read_text(encoding="utf-8")
            raise RunreelError(
                f"The data folder {self.path} is in use by another Runreel server (process {owner}).\n"
                "  Use that server, stop it, or choose another folder with --data."
            ) from None
        self._lock.truncate(0)
        self._lock.write(str(os.getpid()))
        self._lock.flush()

    def mark_version(self, version: int) -> None:
        draft = self.path / f"{VERSION_FILE}.tmp"
        with draft.open("w", encoding="utf-8") as file:
            print(version, file=file, flush=True)
            os.fsync(file.fileno())
        draft.replace(self.path / VERSION_FILE)
        self.version = version

    def _check_version(self) -> None:
        marker = self.path / VERSION_FILE
        found = marker.read_text(encoding="utf-8").strip() if marker.exists() else ""
        if not found:
            self.mark_version(schema.VERSION)
        elif not found.isdecimal():
            raise RunreelError(f"{marker} should hold a version number. Restore it from a backup.")
        else:
            self.version = int(found)
            steps_after(self.version, self.path)
