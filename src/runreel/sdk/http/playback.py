"""The body of a served reply. Its chunks are a list, or a live stream that can be awaited and closed."""

import io
import itertools
from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING, Any, Protocol

from runreel.sdk.intercept import Served

if TYPE_CHECKING:
    from http.client import HTTPResponse


class Body(Protocol):
    def __iter__(self) -> Iterator[bytes]: ...

    def close(self) -> None: ...


class Playback:
    """Like a socket, it gives each chunk once: the openai package reads a stream again to drain it."""

    def __init__(self, served: Served) -> None:
        chunks, self._error = served.value.chunks, served.error
        self._chunks: Any = iter(chunks) if isinstance(chunks, list) else chunks

    def __iter__(self) -> Iterator[bytes]:
        yield from self._chunks
        if self._error:
            raise self._error

    async def __aiter__(self) -> AsyncIterator[bytes]:
        if hasattr(self._chunks, "__aiter__"):
            async for chunk in self._chunks:
                yield chunk
        else:
            for chunk in self._chunks:
                yield chunk
        if self._error:
            raise self._error

    def close(self) -> None:
        if hasattr(self._chunks, "close"):
            self._chunks.close()

    async def aclose(self) -> None:
        self.close()


class _Socket(io.RawIOBase):
    """Plays a body chunk by chunk, so that the client reads it, or fails, as it did the real one."""

    def __init__(self, body: Body) -> None:
        self._body, self._pending = body, io.BytesIO()
        self._packets = itertools.chain(
            [b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n"],
            (b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in body if chunk),
            [b"0\r\n\r\n"],
        )

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._pending.readinto(buffer):
            return size
        self._pending = io.BytesIO(next(self._packets, b""))
        return self._pending.readinto(buffer)

    def close(self) -> None:
        self._body.close()
        super().close()


def as_response(body: Body) -> "HTTPResponse":
    from http.client import HTTPResponse

    response = HTTPResponse(_Socket(body), method="POST")  # type: ignore[arg-type]
    response.begin()
    return response
