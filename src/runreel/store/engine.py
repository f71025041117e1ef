"""Run SQL on ClickHouse, embedded or by URL. Values travel as parameters or as rows, never inside the SQL."""

import logging
import queue
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar, cast

import msgspec

from runreel.store.errors import Unavailable
from runreel.store.horizon import Horizon, Terms
from runreel.store.migrations import steps_after

if TYPE_CHECKING:  # the driver is imported on use, since ingest workers never need it
    from clickhouse_connect.driver import Client

T = TypeVar("T")

log = logging.getLogger(__name__)

SESSION = {
    "async_insert": 0,
    "date_time_input_format": "best_effort",
    "date_time_output_format": "iso",
    "output_format_json_quote_64bit_integers": 0,
    "output_format_json_escape_forward_slashes": 0,
    "input_format_json_read_objects_as_strings": 1,
    "input_format_parallel_parsing": 0,
    "output_format_parallel_formatting": 0,
    "prefer_column_name_to_alias": 1,
    # Most statements are small, and threads or compiling cost them more than they save.
    "max_threads": 1,
    "max_insert_threads": 1,
    "compile_expressions": 0,
    "compile_aggregate_expressions": 0,
    "compile_sort_description": 0,
    "max_query_size": 16 << 20,
}
ALL_CORES = "SETTINGS max_threads = 0"  # for the end of a query that reads much
PIECE = 8 << 20
_ENCODER = msgspec.json.Encoder()


class Engine(ABC):
    """Safe for any thread: each statement borrows a connection of its own."""

    advice = "Check its disk, then try again."

    def __init__(self) -> None:
        self.horizon: Callable[[str], Horizon] = lambda project: Horizon(project, Terms())
        """What of a project may be read. Whoever selects runs or their content applies it."""
        self._idle: queue.SimpleQueue[Client] = queue.SimpleQueue()

    def select(self, row: type[T], sql: str, **parameters: Any) -> list[T]:
        return msgspec.json.Decoder(row).decode_lines(self._ask(sql, parameters))

    def recall(self, row: type[T], sql: str, **parameters: Any) -> list[T]:
        """As `select`, for a query that people repeat and whose answer only a write can change."""
        return msgspec.json.Decoder(row).decode_lines(self._recall(sql, parameters))

    def dump(self, table: str) -> Iterator[bytes]:
        """All of a table as it is at one instant, in pieces of whole JSON lines."""
        sql = f"SELECT * FROM {table} SETTINGS output_format_json_quote_denormals = 1, max_block_size = 2048"
        with self._client() as client, cast(BinaryIO, client.raw_stream(sql, fmt="JSONEachRow")) as stream:
            held = bytearray()
            while more := stream.read(PIECE):
                held += more
                if len(held) >= PIECE and (end := held.rfind(b"\n") + 1):
                    yield bytes(held[:end])
                    del held[:end]
            if held and not held.endswith(b"}\n"):  # a server that fails midway ends with its message
                raise Unavailable(f"The store broke off while {table} was read. {self.advice}")
            if held:
                yield bytes(held)

    def insert(self, table: str, rows: Sequence[object]) -> None:
        """Add rows. They are on disk when this returns."""
        if rows:
            self.insert_encoded(table, _ENCODER.encode_lines(rows), "JSONEachRow")

    def insert_encoded(
        self, table: str, block: bytes, form: str, columns: Sequence[str] | None = None
    ) -> None:
        with self._client() as client:
            client.raw_insert(table, columns, block, fmt=form)

    def command(self, sql: str, **parameters: Any) -> None:
        with self._client() as client:
            client.command(self._placed(sql), parameters)

    def upgrade(self, version: int, what: object, reached: Callable[[int], None]) -> None:
        """Migrate tables of `version`, and tell `reached` after each step."""
        for number, step in steps_after(version, what):
            log.warning("Migrating %s to schema %d", what, number)
            for table, change in step.changes:
                self._alter(table, change)
            if step.summarise:  # a run with other prices is summarised again, in the background
                self.command("ALTER TABLE runs UPDATE prices = '' WHERE 1 SETTINGS mutations_sync = 1")
            reached(number)

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    @abstractmethod
    def _connect(self) -> "Client": ...

    def _ask(self, sql: str, parameters: dict[str, Any]) -> bytes:
        with self._client() as client:
            return client.raw_query(self._placed(sql), parameters, fmt="JSONEachRow")

    def _recall(self, sql: str, parameters: dict[str, Any]) -> bytes:
        return self._ask(sql, parameters)

    def _placed(self, sql: str) -> str:
        return sql

    def _alter(self, table: str, change: str) -> None:
        self.command(f"ALTER TABLE {table} {change}")

    @contextmanager
    def _client(self) -> Iterator["Client"]:
        from clickhouse_connect.driver.exceptions import ClickHouseError
        from urllib3.exceptions import HTTPError

        try:
            try:
                client = self._idle.get_nowait()
            except queue.Empty:
                client = self._connect()
            try:
                yield client
            finally:
                self._idle.put(client)
        except (ClickHouseError, HTTPError) as error:
            # The engine's message can quote a row, so only its name leaves the store.
            cause = getattr(error, "name", None) or type(error).__name__
            log.error("The store failed: %s", cause)
            log.debug("%s", error)
            raise Unavailable(f"The store failed ({cause}). {self.advice}") from None
        except OSError as error:
            log.error("The store failed: %s", error)
            raise Unavailable(f"The store failed ({error.strerror}). {self.advice}") from None
