"""The ClickHouse that runs inside this process, on a data folder."""

import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from runreel.model import RunreelError
from runreel.store.answers import Answers
from runreel.store.encryption import DISK_KEY_VARIABLE, sealed, write_config
from runreel.store.engine import SESSION, Engine
from runreel.store.errors import Unavailable
from runreel.store.folder import DataFolder
from runreel.store.schema import DATABASE, TABLES

if TYPE_CHECKING:
    from clickhouse_connect.driver import Client

_TABLE_FOLDERS = "SELECT name, data_paths[1] FROM system.tables WHERE database = currentDatabase()"


class Embedded(Engine):
    def __init__(self, folder: DataFolder) -> None:
        from clickhouse_connect.driver.exceptions import ClickHouseError

        super().__init__()
        self._path = str(folder.telemetry)
        self._options = (
            {"config-file": str(write_config(folder.inserts, folder.telemetry))} if folder.key else {}
        )
        self._answers = Answers()
        self._connecting = threading.Lock()
        try:
            if folder.key:
                os.environ[DISK_KEY_VARIABLE] = folder.key
            client = self._connect(None)
            self._idle.put(client)
            client.command(f"CREATE DATABASE IF NOT EXISTS {DATABASE}")
            client.database = DATABASE
            self.upgrade(folder.version, folder.path, folder.mark_version)
            for name, definition in TABLES.items():
                client.command(
                    f"CREATE TABLE IF NOT EXISTS {name} {sealed(definition) if folder.key else definition}"
                )
            places = client.query(_TABLE_FOLDERS).result_rows if folder.key else []
            self._sealed: dict[str, str] = {row[0]: row[1] for row in places}
        except (ClickHouseError, Unavailable) as error:
            super().close()
            raise RunreelError(f"The store in {folder.path} cannot be opened: {error}") from None
        finally:
            os.environ.pop(DISK_KEY_VARIABLE, None)
        # The driver passes each insert through a temporary file, and takes no folder for it.
        self._usual_temp, tempfile.tempdir = tempfile.tempdir, str(folder.inserts)

    def insert_encoded(
        self, table: str, block: bytes, form: str, columns: Sequence[str] | None = None
    ) -> None:
        with self._writing(), self._client() as client:
            if not self._sealed:
                client.raw_insert(table, columns, block, fmt=form)
                return
            with os.fdopen(os.memfd_create("runreel-insert"), "wb") as file:  # no disk sees the plain rows
                file.write(block)
                file.flush()
                named = f"({', '.join(columns)})" if columns else ""
                source = f"/proc/self/fd/{file.fileno()}"
                client.command(f"INSERT INTO {table} {named} FROM INFILE '{source}' FORMAT {form}")
            _sync_folder(self._sealed[table])

    def command(self, sql: str, **parameters: Any) -> None:
        with self._writing():
            super().command(sql, **parameters)

    def close(self) -> None:
        tempfile.tempdir = self._usual_temp
        super().close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._answers.forget()

    def _recall(self, sql: str, parameters: dict[str, Any]) -> bytes:
        return self._answers.to(f"{sql} {parameters!r}", lambda: self._ask(sql, parameters))

    def _connect(self, database: str | None = DATABASE) -> "Client":
        import clickhouse_connect

        with self._connecting:
            return clickhouse_connect.get_client(
                interface="chdb",
                path=self._path,
                chdb_options=self._options,
                database=database,
                settings=SESSION,
            )


def _sync_folder(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
