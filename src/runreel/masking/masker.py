"""Mask text, data, spans and log records. What cannot be masked is dropped, never passed on."""

import math
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from msgspec.structs import replace

from runreel import settings
from runreel.masking.dropping import drop_content
from runreel.masking.key import load_key
from runreel.masking.known import Known
from runreel.masking.policy import Policy
from runreel.masking.records import mask_log, mask_span, texts_of
from runreel.masking.rules import Rules
from runreel.masking.scanner import QUIET
from runreel.masking.stand_ins import DROPPED
from runreel.masking.streams import joined_logs
from runreel.masking.sweep import Sweep
from runreel.model import LogRecord, RunreelError, Span, attributes

T = TypeVar("T")
Record = TypeVar("Record", Span, LogRecord)

_TRACES_AT_ONCE = 64
# Importing numpy costs what it saves on several megabytes: a server soon wins that back, a command may not.
# The SDK, which brings its own `Known`, does without. Each call to numpy gives up the GIL, and a background
# thread waits milliseconds to win it back from a busy application.
_NUMPY_FOR_RECORDS, _NUMPY_FOR_TEXTS = 200_000, 8_000_000


class Masker:
    """Thread-safe. Arguments are never changed, and what needs no masking is returned as it is."""

    def __init__(self, rules: Rules, key: bytes | str) -> None:
        if not key:
            raise RunreelError("The masking key is empty. Give one, or use Masker.from_settings().")
        self._rules = rules
        self._policy = Policy(rules, key.encode() if isinstance(key, str) else key)

    def __reduce__(self) -> tuple[type["Masker"], tuple[Rules, bytes]]:
        """A copy in another process has the same rules and key."""
        return Masker, (self._rules, self._policy.key)

    @classmethod
    def from_settings(cls) -> "Masker":
        return cls(settings.section("masking", Rules), load_key())

    def text(self, text: str, known: Known | None = None) -> str:
        masked: str = self.value(text, known)
        return masked

    def texts(self, texts: list[str]) -> list[str]:
        """Mask texts that have nothing to do with each other, in less time than one by one."""
        self._policy.preview(texts, _NUMPY_FOR_TEXTS)
        masked = [text if self._policy.scan(text) is QUIET else self._alone(text, Known()) for text in texts]
        self._policy.make_room()
        return masked

    def value(self, data: Any, known: Known | None = None) -> Any:
        masked = self._alone(data, known or Known())
        self._policy.make_room()
        return masked

    def search_forms(self, query: str) -> list[str]:
        """The other spellings under which masking may have stored what someone typed into a search."""
        fields = ["account_number", "phone", "card", "iin", "inn", "snils", "passport"]
        if not any(map(str.isdigit, query)):
            fields = ["full_name", "account_number"]
        forms = [self.text(query), *(self.value({field: query})[field] for field in fields)]
        return [form for form in dict.fromkeys(forms) if form != query and DROPPED not in form]

    def spans(self, spans: list[Span], known: Known | None = None) -> list[Span]:
        """Mask spans of any traces, in their order. `known`, if given, serves them all."""
        return self._by_trace(spans, known, mask_span, self._bare_span)

    def logs(self, records: list[LogRecord], known: Known | None = None) -> list[LogRecord]:
        records = joined_logs(records, lambda text: self.text(text) != text)
        return self._by_trace(records, known, mask_log, self._bare_log)

    def _alone(self, data: Any, known: Known) -> Any:
        try:
            return self._settle(lambda sweep: sweep.value(data), known)
        except RecursionError:
            return DROPPED

    def _settle(self, mask: Callable[[Sweep], T], known: Known) -> T:
        """Mask, and do it again if a value turned out to be personal after it had been passed."""
        sweep = Sweep(self._policy, known)
        masked = mask(sweep)
        return mask(second) if (second := sweep.second()) else masked

    def _by_trace(
        self,
        records: list[Record],
        known: Known | None,
        mask: Callable[[Sweep, Record], Record],
        strip: Callable[[Record, Exception], Record],
    ) -> list[Record]:
        traces: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            traces[record.trace_id].append(record)

        def guarded(sweep: Sweep, record: Record) -> Record:
            try:
                return mask(sweep, record)
            except Exception as error:
                return strip(record, error)

        def trace(members: list[Record]) -> list[Record]:
            try:
                return self._settle(lambda sweep: [guarded(sweep, one) for one in members], known or Known())
            except Exception as error:
                return [strip(one, error) for one in members]

        masked, groups = {}, list(traces.items())
        for start in range(0, len(groups), _TRACES_AT_ONCE):
            group = groups[start : start + _TRACES_AT_ONCE]
            with suppress(Exception):  # only a short cut; a sweep meets the same fault and drops the content
                texts = texts_of(one for _, members in group for one in members)
                self._policy.preview(texts, math.inf if known else _NUMPY_FOR_RECORDS)
            masked.update({trace_id: iter(trace(members)) for trace_id, members in group})
            self._policy.make_room()
        return [next(masked[record.trace_id]) for record in records]

    def _or(self, data: Any, fallback: Any) -> Any:
        with suppress(Exception):
            if (masked := self.value(data)) != DROPPED:
                return masked
        return fallback

    def _bare_span(self, span: Span, error: Exception) -> Span:
        bare = drop_content(span, _why(error))
        return replace(
            bare,
            name=self._or(span.name, DROPPED),
            attributes=self._or(bare.attributes, {attributes.CONTENT_DROPPED: _why(error)}),
            resource=self._or(span.resource, {}),
            scope=self._or(span.scope, ""),
        )

    def _bare_log(self, record: LogRecord, error: Exception) -> LogRecord:
        why = {attributes.CONTENT_DROPPED: _why(error)}
        return LogRecord(record.trace_id, record.span_id, record.time_ns, attributes=why)


def _why(error: Exception) -> str:
    """Only the error's type: its message may quote the content."""
    return f"masking failed ({type(error).__name__})"
