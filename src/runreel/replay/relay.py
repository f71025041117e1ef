"""The parent's side of live calls. It holds the keys, and chooses each address from the user's settings."""

import threading
from collections.abc import Callable, Collection, Sequence
from urllib.parse import urlsplit

from runreel import wire
from runreel.model import RunreelError, Span
from runreel.providers import Providers, Target, refuse_hosted_tools, send
from runreel.replay.protocol import Answer, Asked, LiveCall
from runreel.wire.endpoints import public_headers
from runreel.wire.values import decode, encode, mapping


class _Unwanted(Exception):
    """Nobody reads this reply any more."""


class Relay:
    """Makes the calls of one job, each on a thread of its own."""

    def __init__(
        self,
        answer: Callable[[Answer], None],
        providers: Providers,
        recorded_urls: Sequence[str],
        model: str | None,
        allow_hosted: Collection[str],
        run_live: Callable[[LiveCall], list[Span]],
    ) -> None:
        self.errors: list[str] = []
        """Why calls could not be made. These say nothing about the application."""
        self._answer, self._providers, self._allow_hosted = answer, providers, allow_hosted
        self._model, self._run_live = model, run_live
        self._recorded_urls = recorded_urls
        self._open: set[int] = set()
        self._lock = threading.Lock()

    def start(self, asked: Asked) -> None:
        self._open.add(asked.id)
        threading.Thread(target=self._make, args=(asked,), daemon=True).start()

    def abandon(self, id: int) -> None:
        self._open.discard(id)

    def close(self) -> None:
        with self._lock:
            self._open.clear()

    def _reply(self, answer: Answer) -> bool:
        with self._lock:
            if wanted := answer.id in self._open:
                self._answer(answer)
        return wanted

    def _make(self, asked: Asked) -> None:
        try:
            if asked.function:
                self._reply(Answer(asked.id, spans=self._run_live(asked.function), last=True))
            elif asked.request:
                self._call_model(asked.id, asked.request)
        except _Unwanted:
            pass
        except Exception as error:  # the child must not be left waiting
            self.errors.append(str(error) if isinstance(error, RunreelError) else repr(error))
            self._reply(Answer(asked.id, error="The live call could not be made.", last=True))

    def _target(self, format: wire.Format, url: str, asked: str | None, chosen: str | None) -> Target:
        target = self._providers.for_recorded(format.name, url, asked, chosen)
        hosts = {urlsplit(url).netloc for url in self._recorded_urls}
        if hosts and not target.endpoint.chosen and urlsplit(target.endpoint.address).netloc not in hosts:
            # With no address set, a client falls back on its vendor's, which never saw this run.
            return self._providers.for_recorded(format.name, self._recorded_urls[0], asked, chosen)
        return target

    def _suits_another_call(self, target: Target) -> bool:
        """Of an application with several providers, `--model` takes the calls that are in its API."""
        formats = filter(None, (wire.detect("POST", url) for url in self._recorded_urls))
        return any(one.operation != "embeddings" and target.endpoint.speaks(one.name) for one in formats)

    def _call_model(self, id: int, asked: wire.Exchange) -> None:
        format = wire.detect("POST", asked.url)
        if format is None:
            raise RunreelError("The application asked for a call that is not one to a model.")
        body, parsed = asked.request_body, mapping(decode(asked.request_body))
        request = format.read_request(parsed, asked.url)
        chosen = None if format.operation == "embeddings" else self._model
        target = self._target(format, asked.url, request.model, chosen)
        if chosen and not target.endpoint.speaks(format.name) and self._suits_another_call(target):
            chosen, target = None, self._target(format, asked.url, request.model, None)
        request.model = target.model
        refuse_hosted_tools(request, self._allow_hosted)
        if chosen and "model" in parsed:
            body = encode(parsed | {"model": target.model}).encode()

        def head(exchange: wire.Exchange) -> Answer:
            return Answer(id, exchange.status or 0, public_headers(exchange.response_headers))

        def pass_on(exchange: wire.Exchange) -> None:
            if len(exchange.chunks) == 1:
                self._reply(head(exchange))
            if not self._reply(Answer(id, chunk=exchange.chunks[-1][1])):
                raise _Unwanted

        # One attempt: whether to try again is the application's decision, and part of what is tested.
        exchange = send(
            target,
            format.name,
            body,
            stream=request.stream,
            headers=asked.request_headers,
            attempts=1,
            watch=pass_on if request.stream else None,
        )
        if exchange.status in (401, 403):
            raise RunreelError(
                f"{target.endpoint.address} refused the key (status {exchange.status}). "
                f"Check {' or '.join(target.endpoint.key_variables) or 'its settings in runreel.toml'}."
            )
        if request.stream and exchange.chunks and 200 <= (exchange.status or 0) < 300:
            self._reply(Answer(id, last=True))
        else:
            whole = head(exchange)
            whole.chunk, whole.last = b"".join(chunk for _, chunk in exchange.chunks), True
            self._reply(whole)
