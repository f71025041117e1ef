"""Mask standard input line by line, as the SDK would."""

import io
import re
import sys
from collections.abc import Iterator
from typing import cast

from runreel.masking import Masker
from runreel.model import RunreelError

_BLOCK = 1 << 18
_LINE = re.compile("(\ufeff?)([^\r\n]*)([\r\n]*)")


def command() -> None:
    """Mask standard input line by line, as the SDK would.

    The rules come from the masking table of runreel.toml. What is not masked is copied byte for byte.
    """
    masker, lines_done = Masker.from_settings(), 0
    for block in _blocks(cast(io.BufferedReader, sys.stdin.buffer)):
        marks, lines, ends = zip(*_LINE.findall(_decoded(block, lines_done)), strict=True)
        masked = zip(marks, masker.texts(list(lines)), ends, strict=True)
        sys.stdout.buffer.write("".join(map("".join, masked)).encode())
        sys.stdout.buffer.flush()
        lines_done += block.count(b"\n")


def _blocks(stream: io.BufferedReader) -> Iterator[bytes]:
    """As many whole lines as have arrived, so that a file goes fast and a live pipe is not held up."""
    while block := stream.read1(_BLOCK):
        yield block if block.endswith(b"\n") else block + stream.readline()


def _decoded(block: bytes, lines_done: int) -> str:
    """Text in another encoding would pass with its personal data unseen."""
    try:
        text = block.decode()
        if (place := block.find(b"\0")) < 0:
            return text
    except UnicodeDecodeError as error:
        place = error.start
    line = lines_done + block.count(b"\n", 0, place) + 1
    raise RunreelError(
        f"Line {line} of the input is not UTF-8 text, so it cannot be masked. Save it as UTF-8."
    )
