"""The records of one request, encoded for the engine, so that a commit only has to join bytes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import datetime

from msgspec import Struct

from runreel.client import Trace
from runreel.model import Span
from runreel.store import row_binary
from runreel.store.records import RECORD_TABLES, Item, pack
from runreel.store.row_binary import string, strings
from runreel.store.summary import Prices, Summary, summarise
from runreel.store.traces import in_order

TABLES = ("blobs", "contents", *RECORD_TABLES)  # in the order of writing: what is named comes first
COLUMNS = ("project", "received_at", "trace_id", "id", "sha256", "data")
MAX_RECORD = 32 << 20


class Rows(Struct):
    """Each row is in ClickHouse's RowBinary, without the first two of `COLUMNS`."""

    tables: dict[str, list[bytes]] = {}
    counts: dict[str, int] = {}
    """Records by trace id."""
    size: int = 0
    oversized: int = 0
    """Records that were left out for their size."""

    def leave_out(self, traces: Collection[str]) -> int:
        """Drop the rows of `traces`, and say how many records those were."""
        if not traces or not (found := [id for id in self.counts if id in traces]):
            return 0
        keys = tuple(string(id.encode()) for id in found)
        self.tables = {
            name: [r for r in rows if not r.startswith(keys)] for name, rows in self.tables.items()
        }
        return sum(self.counts.pop(id) for id in found)

    def block(self, table: str, project: str, receipt: datetime) -> bytes:
        if not (rows := self.tables.get(table)):
            return b""
        return (string(project.encode()) + row_binary.time(receipt)).join([b"", *rows])


class Batch(Struct):
    rows: Rows
    summaries: Callable[[], dict[str, Summary | None]]
    """By trace id, as if nothing else had come of each. Asked for after the commit."""


def make_batch(items: Iterable[Item], prices: Prices) -> Batch:
    rows = Rows()
    tables: dict[str, list[bytes]] = defaultdict(list)
    spans: dict[str, list[Span]] = defaultdict(list)
    seen: set[tuple[str, str | bytes]] = set()
    for item in items:
        record, trace_id = pack(item), item.trace_id
        if (trace_id, record.id) in seen:
            continue
        if len(record.data) + len(record.content) + sum(map(len, record.blobs.values())) > MAX_RECORD:
            rows.oversized += 1
            continue
        seen.add((trace_id, record.id))
        rows.counts[trace_id] = rows.counts.get(trace_id, 0) + 1
        key = string(trace_id.encode()) + string(record.id.encode()) + string(record.sha256)
        tables[record.table].append(key + string(record.data))
        if record.content:
            tables["contents"].append(key + string(record.content))
        for sha256, blob in record.blobs.items():
            if (trace_id, sha256) not in seen:
                seen.add((trace_id, sha256))
                tables["blobs"].append(strings(trace_id.encode(), b"", sha256, blob))
        if isinstance(item, Span):
            spans[trace_id].append(item)
    rows.tables = dict(tables)
    rows.size = sum(sum(map(len, some)) for some in tables.values())

    def summaries() -> dict[str, Summary | None]:
        return {
            id: summarise(in_order(Trace(some)), prices)
            for id, some in spans.items()
            if len(some) == rows.counts.get(id)
        }

    return Batch(rows, summaries)
