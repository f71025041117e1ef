"""How much of a question a text speaks of, by word stems, in English, Russian and Kazakh."""

import math
import re
from collections.abc import Collection, Iterable
from functools import lru_cache

_WORD = re.compile(r"[^\W_]+(?:-\d+)*")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_ENDING = re.compile(
    r"(?<=\w{3})(?:ies|ied|ing|ed|es|e|y|(?<!s)s|ами|ями|ого|его|ому|ему|ыми|ими|ать|ять|ить|еть"
    r"|[аяоеыи]я|[оеыи]й|[аяоеыи]м|[аяыи]х|[оеыи]е|[уюое]ю|[ое]в|[аяоеыиуюьі])$"
)
_STEM = 5
_FILLER = frozenset(
    """
    the and for you your can could would should will what whats how when where which who why does did are
    was were any with its from that this these those much many about please tell give show know want need
    like have has had there their they them our get got into out than then also just not yes but all some
    one use using hello thanks thank dear help let may might must way possible currently current today now
    still happens long как какой какая какие какое каков какова какую каким что это этот эта эти для или
    при когда где кто почему зачем можно нужно надо мне мой моя мою мое моего моей моему моем меня нас вас
    вам ваш ваша ваши чтобы если есть был была будет будут все еще уже там тут так тоже про под над без
    сколько пожалуйста подскажите скажите расскажите здравствуйте привет добрый день спасибо хочу могу
    сейчас сегодня такое узнать қалай қандай қанша қашан қайда неге кім үшін және мен маған менің сіз
    сіздің бар жоқ болады керек туралы сәлеметсіз сәлем рақмет бұл осы бойынша
    """.split()  # noqa: SIM905
)


def stems(text: str) -> set[str]:
    """Codes such as DP-018 stay whole."""
    return {stem for token in text.split() for stem in (_stems if len(token) > 40 else _kept_stems)(token)}


def _stems(token: str) -> tuple[str, ...]:
    words = _WORD.findall(_CAMEL.sub(" ", token).casefold().replace("ё", "е"))
    return tuple(filter(None, map(_stem, words)))


_kept_stems = lru_cache(maxsize=50_000)(_stems)


def _stem(word: str) -> str | None:
    if not word.isalpha():
        return word
    return _ENDING.sub("", word)[:_STEM] if len(word) > 2 and word not in _FILLER else None


class Focus:
    """A question's stems, each weighted by how few of `texts` hold it."""

    def __init__(self, question: str, texts: Collection[set[str]]) -> None:
        self.weights = {
            stem: 1 + math.log((len(texts) + 1) / max(sum(stem in text for text in texts), 1))
            for stem in stems(question)
        }
        self._question, self._total = question, sum(self.weights.values())

    def cover(self, held: set[str]) -> float:
        """The share of the question that `held` speaks of."""
        return sum(weight for stem, weight in self.weights.items() if stem in held) / (self._total or 1)

    def words(self, chosen: Iterable[str]) -> list[str]:
        """The question's own words for these stems."""
        wanted = set(chosen)
        return list(dict.fromkeys(word for word in _WORD.findall(self._question) if stems(word) & wanted))
