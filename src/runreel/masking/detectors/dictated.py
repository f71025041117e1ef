"""Numbers and e-mail addresses that are spelled out, as in the transcript of a call."""

import re
from collections.abc import Iterator

from runreel.masking.detectors import document_words
from runreel.masking.detectors.detector import Context, Detector, Hit

_DIGITS = (
    "ноль|нуль|один|два|три|четыре|пять|шесть|семь|восемь|девять|нөл|бір|екі|үш|төрт|бес|алты|жеті|сегіз"
    "|тоғыз|zero|one|two|three|four|five|six|seven|eight|nine"
)
_TENS = "десять|сорок|девяносто|сто|двести|триста|четыреста"
_MORE_TENS = "он|жиырма|отыз|қырық|елу|алпыс|жетпіс|сексен|тоқсан|жүз"
_MORE_TENS += (
    "|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_SAID = rf"{_DIGITS}|{_TENS}|{_MORE_TENS}|oh|double|triple|нуля|ноля|точка|[а-я]{{2,8}}(?:дцать|десят|сот)"
_BETWEEN = "[ ,.‑–—-]{1,3}"
_NUMBER = re.compile(rf"\b(?:{_SAID})(?:{_BETWEEN}(?:{_SAID})\b){{3,40}}", re.IGNORECASE)
_AMOUNT = re.compile(r" (?:тысяч|миллион|руб|тенге|теңге|мың|hundred|thousand|million|dollar)")
_COUNTING = re.compile(
    r"\W+".join(("(?:один|one|бір)", "(?:два|two|екі)", "(?:три|three|үш)")), re.IGNORECASE
)

_AT = r" ?(?:[\[(] ?(?:at|собака|@) ?[\])]|собачка|собака) ?| @ ?|@ "
_DOT = r" ?(?:[\[(] ?(?:dot|точка|\.) ?[\])]|точка) ?| dot | \. |\."
_SIGNS = "точка|dot|underscore|dash|hyphen|дефис|тире|(?:нижнее )?подч[её]ркивание|[._]"
_LAST = "com|org|net|edu|gov|info|ru|kz|by|ua|uz|io|ру|ком|кз|рф"
_DOMAIN = rf"(?:{_AT}|@| at (?=[\w-]{{1,40}} dot ))(?:[\w-]{{1,40}}?(?:{_DOT})){{1,3}}(?:{_LAST})\b"
_ADDRESS = re.compile(rf"(?<![\w.+-])[\w.+-]{{1,64}}?(?: (?:{_SIGNS}) \w{{1,32}}){{0,2}}{_DOMAIN}")


def _find_numbers(text: str, context: Context) -> Iterator[Hit]:
    for match in _NUMBER.finditer(text):
        count = len(re.findall(r"\w+", match[0]))
        named = next(document_words.named_before(text, match.start()), None)
        if named and not _AMOUNT.match(text, match.end()):
            found = count > 5 or named[0] < 16
        else:
            plus = text[max(0, match.start() - 5) : match.start()].lower() in ("плюс ", "plus ")
            found = count > (5 if plus else 8) and not _COUNTING.match(match[0])
        if found:
            yield Hit(*match.span(), "pseudonym")


def _find_addresses(text: str, context: Context) -> Iterator[Hit]:
    for match in _ADDRESS.finditer(text):
        if not re.fullmatch(r"\S+@[\w.-]+", match[0]):  # `emails` has the usual spelling
            yield Hit(*match.span(), "pseudonym")


_ENDS = "|".join(sorted(f"{_DIGITS}|{_TENS}|дцать|десят|сот|жүз".split("|")))
_ODD_ADDRESS = (
    rf"(?:{_AT})\S+(?: dot | ?точка ?| \. |\.| ?[\[(]\S+ ?)(?:{_LAST})|(?: dot |точка ?| \. )(?:{_LAST})"
)
DETECTORS = (
    Detector(_find_numbers, ((rf"(?i:(?:{_ENDS}|ty|teen){_BETWEEN}(?:{_ENDS}))",),)),
    Detector(_find_addresses, ((_ODD_ADDRESS,),)),
)
