"""Look for text in a data folder as an examiner would: in every file, with its blocks decompressed."""

import os
import re
import struct
from contextlib import suppress
from pathlib import Path

import pyarrow

from tests.support.waiting import eventually

CODECS = {0x82: "lz4_raw", 0x90: "zstd"}
HEADER = 9  # the codec's byte, then the block's size with this header, then its size decompressed


def files_with(folder, text):
    wanted, found = text.encode(), []
    for path in every_path(folder):
        with suppress(FileNotFoundError, IsADirectoryError):
            if any(wanted in piece for piece in _pieces(path.read_bytes())):
                found.append(path)
    return found


def _pieces(data):
    yield data
    for mark in re.finditer(rb"[\x82\x90](?=...\x00...\x00)", data, re.DOTALL):
        codec, packed, size = struct.unpack_from("<BII", data, mark.start())
        if HEADER < packed <= len(data) - mark.start():
            with suppress(OSError, pyarrow.ArrowException):
                block = data[mark.start() + HEADER : mark.start() + packed]
                yield pyarrow.decompress(block, size, CODECS[codec], asbytes=True)


def wait_until_gone(folder, text):
    """Two looks in a row, since a part can move while the folder is being read."""
    try:
        eventually(lambda: not files_with(folder, text) and not files_with(folder, text))
    except AssertionError as error:
        error.add_note(f"It is still in {files_with(folder, text)}")
        raise


def every_path(folder):
    """The engine removes parts meanwhile, which `os.walk` passes over."""
    return [Path(place, name) for place, folders, files in os.walk(folder) for name in (*folders, *files)]
