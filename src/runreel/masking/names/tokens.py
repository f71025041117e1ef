"""The words of many texts as arrays, with no Python object for each. Needs numpy, which the server has."""

import secrets
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from runreel.masking.names.lexicon import LONGEST_TOKEN

Indices = NDArray[np.intp]

_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_MULTIPLIER = np.uint64(secrets.randbits(64) | 1)  # random, so that nobody can give two words one key
_ESCAPED = np.array([byte in b"nrt" for byte in range(256)])
_MARGIN = b"\na\n" + b" " * 8  # gives the first and the last word a neighbour, and eight bytes to read


class Tokens:
    """The runs of ASCII letters and of other scripts' bytes in UTF-8 `parts`, each with a 64-bit key."""

    def __init__(self, parts: list[bytes]) -> None:
        self.data = data = b"\n".join([_MARGIN, *parts, _MARGIN])
        self.part_starts = np.cumsum([len(part) + 1 for part in (_MARGIN, *parts)])
        self.codes = codes = np.frombuffer(data, np.uint8)
        letters = ((codes | 32) - ord("a") < 26) | (codes > 127)
        escaped = (codes == ord("\\")).nonzero()[0] + 1
        letters[escaped[_ESCAPED[codes[escaped]]]] = False
        signs = (codes == 0xC2).nonzero()[0]
        no_break = signs[codes[signs + 1] == 0xA0]
        letters[no_break] = letters[no_break + 1] = False
        edges = (letters[1:] != letters[:-1]).nonzero()[0]
        self.starts, self.ends = edges[::2] + 1, edges[1::2] + 1
        self.keys = self._keys()

    def _keys(self) -> NDArray[np.uint64]:
        eights: NDArray[np.uint64] = np.ndarray(len(self.data) - 7, "<u8", self.data, strides=(1,))
        lengths = self.ends - self.starts
        keys: NDArray[np.uint64] = eights[self.starts] & _FIRST_BYTES.take(lengths, mode="clip")
        keys *= _MULTIPLIER
        longer, done = (lengths > 8).nonzero()[0], 8
        while len(longer) and done <= LONGEST_TOKEN:
            left, mixed = lengths[longer] - done, keys[longer]
            more = eights[self.starts[longer] + done] & _FIRST_BYTES.take(left, mode="clip")
            keys[longer] = ((mixed ^ (mixed >> 29)) + more) * _MULTIPLIER
            longer, done = longer[(left > 8).nonzero()[0]], done + 8
        return keys

    def spelled(self, chosen: Indices) -> list[bytes]:
        spans = map(slice, self.starts[chosen].tolist(), self.ends[chosen].tolist())
        return list(map(self.data.__getitem__, spans))


class Table:
    """Remembers `rate`, a number under 16, for the latest token in each of 2 ** `bits` slots.

    A slot holds the key XOR the number, so one read gives the number and shows whether it is this token's.
    """

    def __init__(self, rate: Callable[[bytes], int], bits: int) -> None:
        self._rate = rate
        self._shift = 64 - bits
        self._slots = np.zeros(1 << bits, np.uint64)

    def of(self, tokens: Tokens, chosen: Indices | None = None) -> NDArray[np.int64]:
        """The numbers of the chosen tokens, or of all."""
        keys = tokens.keys if chosen is None else tokens.keys[chosen]
        slots = (keys >> self._shift).view(np.int64)
        numbers = self._slots.take(slots) ^ keys
        if len(new := (numbers > 15).nonzero()[0]):
            spelled = tokens.spelled(new if chosen is None else chosen[new])
            rated = {token: self._rate(token) for token in set(spelled)}
            numbers[new] = list(map(rated.__getitem__, spelled))
            self._slots[slots[new]] = keys[new] ^ numbers[new]
        return numbers.view(np.int64)
