"""Pick from many texts at once the few words that `finder` has to weigh.

A seed stays only if its two neighbours could make up the evidence that it lacks. The figures here are upper
bounds of the finder's own, so the sieve changes its speed and never its result.
"""

from collections import defaultdict

import numpy as np

from runreel.masking.names import candidates, cues, lexicon
from runreel.masking.names.lexicon import SURE, Extent, look_up
from runreel.masking.names.tokens import Indices, Table, Tokens

_NO_SEED, _QUALIFIED = 0, 8  # otherwise a seed's rating is its own weight plus one
_LONGEST_LINK = 8  # words from one name of a list to the next
_JOINING = np.array([byte in b" \t\xc2\\+,'-" for byte in range(256)])


def _own(token: bytes) -> int:
    if not (seeds := lexicon.seeds_in(token)):
        return _NO_SEED
    word = seeds[0]
    role, weight = look_up(word)
    if len(word.encode()) < len(token) or (word.islower() and role == "given"):
        return SURE + 1
    if word.lower() in cues.INTRODUCING:
        return _QUALIFIED if word.lower() in cues.QUALIFIED and not weight else SURE + 1
    return min(weight + (weight and word.istitle() and role != "unknown"), SURE) + 1


def _leading(token: bytes) -> int:
    word = token.decode(errors="replace")
    weight = cues.most_before(word) if word.isalpha() and not candidates.is_initial(word) else SURE
    return weight + _QUALIFIED * (not word.isalpha() or word.lower() in cues.QUALIFIERS)


def _trailing(token: bytes) -> int:
    word = token.decode(errors="replace")
    return cues.most_after(word) if word.isalpha() and not candidates.may_continue(word) else SURE


_OWN, _LEADING, _TRAILING = Table(_own, 19), Table(_leading, 16), Table(_trailing, 16)


def _promising(tokens: Tokens) -> Indices:
    ratings = _OWN.of(tokens)
    seeds = (ratings != _NO_SEED).nonzero()[0]
    own, leading, ends = ratings[seeds], _LEADING.of(tokens, seeds - 1), tokens.ends[seeds]
    trailing = _TRAILING.of(tokens, seeds + 1)
    trailing[(tokens.codes[ends] == ord(",")) & (tokens.starts[seeds + 1] - ends > 3)] = SURE  # an age
    most = own - 1 + leading % _QUALIFIED + trailing * _JOINING[tokens.codes[ends]]
    steps = seeds[1:] - seeds[:-1]
    most[1:] += (steps <= 2) & (most[:-1] >= SURE - 1)  # two doubtful names vouch for each other
    promising = np.where(own == _QUALIFIED, leading >= _QUALIFIED, most >= SURE)
    groups = np.zeros_like(seeds)
    groups[1:] = (steps > _LONGEST_LINK).cumsum()
    chosen: Indices = seeds[np.bincount(groups, promising)[groups] > 0]
    return chosen


def seeds(parts: list[bytes]) -> dict[int, list[Extent]]:
    """Where the promising seeds are in each of the UTF-8 `parts` that has any, counted in characters."""
    tokens = Tokens(parts)
    chosen = _promising(tokens)
    starts = tokens.starts[chosen]
    owners = tokens.part_starts.searchsorted(starts, "right") - 1
    offsets = starts - tokens.part_starts[owners]
    found: dict[int, list[Extent]] = defaultdict(list)
    counted = place = 0
    for owner, offset, token in zip(owners.tolist(), offsets.tolist(), tokens.spelled(chosen), strict=True):
        if owner not in found:
            counted = place = 0
        place += len(parts[owner][counted:offset].decode())
        counted = offset
        found[owner] += lexicon.extents_in(token, place)
    return found
