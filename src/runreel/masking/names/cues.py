"""What the words around a candidate say about it."""

import re
from functools import lru_cache

_TITLES = "mr mrs ms mx miss dr prof mister madam господин госпожа гражданин гражданка"
_QUALIFIERS = (
    "my his her your first last middle full given family maiden customer client patient мое моё на по"
)
_LABELS = "фио фамилия отчество surname patronymic cardholder"
INTRODUCING = frozenset(f"{_TITLES} {_LABELS} name зовут имя имени атым есімім тегім жөні".split())
"""An introduction has one of these among its first three words."""
QUALIFIED = ("name", "имя", "имени")
QUALIFIERS = frozenset(_QUALIFIERS.split())
"""Each of `QUALIFIED` introduces a name only after one of these."""

_WORD_START = re.compile(r"\b\w")
_INTRODUCTION = re.compile(
    rf"\b(?:(?P<title>{'|'.join(_TITLES.split())})\b\.? ?"
    r"|(?P<own>(?:my|his|her)(?: first| last| middle| full| family| maiden)? name(?: is|['’]s)"
    r"|(?:меня|его|е[её]) зовут|зовут меня|мо[её] имя|моя фамилия|атым|есімім|тегім)\b[ :—–-]*"
    r"|(?:(?:first|last|middle|full|given|family|maiden|your|customer|client|patient) name"
    rf"|{'|'.join(_LABELS.split())}|аты.жөні|на имя|по имени)\b(?: [a-zа-я]+)?? ?(?:[:?—–-]|is\b)? *)",
    re.IGNORECASE,
)

_ROLES = """customer client patient applicant borrower holder owner recipient sender payee beneficiary
    guardian manager director officer agent operator employee colleague author writer producer
    singer actor actress
    founder ceo president senator governor judge coach professor doctor nurse attorney lawyer spokesman
    spokeswoman reporter engineer artist friend wife husband son daughter brother sister mother father uncle
    aunt cousin child kid partner boss mom dad"""
_ROLES_RU = """клиент пациент получател отправител покупател заявител за[её]мщик вкладчик сотрудник менеджер
    директор руководител оператор водител владел держател плательщик ответственн исполнител нотариус врач
    специалист бухгалтер депутат министр президент автор коллег супруг гражда уважаем дорог құрметті
    анам әкем ағам әпкем інім сіңлім қызым ұлым әйелім күйеуім жұбайым алушы кепілгер"""
_MODERATE = (
    r"dear|hi|hello|hey|thanks|thank you|regards|sincerely|signed(?: by)?|named|i am|i'm|says|said|call me"
    r"|(?:speak|spoke|speaking|talk|talked|talking|meet|met|meeting|up) (?:to|with)|^ ?name ?:|\d +name ?:"
    r"|здравствуйте|привет|ип|имя|я,|сәлем|" + "|".join(rf"{role}[а-я]{{0,3}}" for role in _ROLES_RU.split())
)
_WEAK = "|".join(f"{role}(?:s| is)?" for role in _ROLES.split()) + (
    r"|this is|ask|tell|told|contact|call|add|invite|meet|me|name|according to|by|with|это|я|мен|от"
    r"|(?:позови|передай|спроси|попроси|скажи|позвони|напиши)(?:те)?"
)
_THINGS = (
    r"ул|улиц\w+|пр|пр-к?т|проспект\w*|пер|переул\w+|бульвар\w*|площад\w+|мкр|микрорайон\w*|шоссе|им|имени|г"
    r"|город\w?|сел[оае]|пос|пос[её]л\w+|район\w?|метро|станци\w|аэропорт\w?|банк\w?|вклад\w?"
    r"|депозит\w?|тариф\w?"
    r"|программ\w|жк|тц|трц|бц|ооо|тоо|ао|оао|пао|зао|компани\w|модел\w|отел\w|магазин\w?|теорем\w"
    r"|st|saint|san|santa|são|los|las|fort|port|lake|mount|rue|via|calle|avenida|hotel|hurricane|new"
    r"|class|def|import|model|university of|bank of|city of"
)
_BEFORE = re.compile(
    rf"(?<![\w-])(?:(?P<thing>{_THINGS})(?:\. ?| )[ «\"“]*|(?P<moderate>{_MODERATE})[ ,:!—–-]*"
    rf"|(?P<weak>{_WEAK})[ ,:—–-]+|(?P<place>the|an?|in|at|near|our|its|в|во|из) +)$"
)
_LAST_WORDS = re.compile(r"\W{0,8}[\w'-]{1,16}(?: +\w{1,16})?")
_AFTER = re.compile(
    r" (?P<thing>Street|St\b|Avenue|Ave\b|Road|Rd\b|Boulevard|Blvd|Square|Drive|Lane|County|City|River|Island"
    r"|Airport|Bank\b|Inc\b|Ltd|LLC|LLP|Corp|Group|Holding|Capital|Company|University|College|Institute|School"
    r"|Hospital|Foundation|Center|Centre|Hotel|Museum|Stadium|Award|Prize|Act\b|Sonnet|Opus|Haiku"
    r"|[Бб]анк\b|көшес|даңғыл|атындағы|облыс|аудан|област|район|улиц|проспект)"
    r"|(?P<moderate> (?:said|says|told|wrote|asked|replied|explained|lives|died|was born|and (?:his|her)\b"
    r"|is an? \d+.year"
    r"|[қк]ызы|[ұу]лы|мырза|ханым|ағай|апай|[kq]yzy|uu?l[yu])\b|,? who\b|, \d\d,"
    r"|, (?:привет|здравствуйте|добрый|сәлем)| (?:сказал|сообщил|написал|заявил|обратил|позвонил|родил))"
    r"|(?P<weak>['’]s\b| (?:is|was|has|had|will|began|called|works|wants|from|of)\b"
    r"|, (?:the|an?|please|can|could)\b"
    r"| [a-z]{3,}ed\b| [а-я]{2,}[аеиуыя](?:л|ла|лся|лась)\b)"
)
_MONTHS = frozenset(("april", "may", "june", "august", "марта", "августа", "август", "мая", "наурыз"))
_DATE_BEFORE = re.compile(
    r"(?i:\b(?:\d\d?(?:st|nd|rd|th|-го)?(?: of)?"
    r"|since|until|during|last|next|each|every|early|late|mid)[ -])$"
)
_DATE_AFTER = re.compile(r" (?:[0-3]?\d(?:st|nd|rd|th)?|(?:19|20)\d\d)\b|, (?:19|20)\d\d\b")
_WEIGHTS = {"thing": -100, "moderate": 2, "weak": 1, "place": -1, None: 0}
# The cues of several words above, by the word that is next to the name.
_ENDING_PHRASES = {"is": 1, **dict.fromkeys(("you", "by", "am", "m", "me", "to", "with", "name", "я"), 2)}
_OPENING_PHRASES = {"s": 1, **dict.fromkeys(("was", "and", "is"), 2)}


def introduction(text: str, place: int) -> re.Match[str] | None:
    """The introduction that holds the word at `place`, which is one of `INTRODUCING`."""
    for start in _WORD_START.finditer(text, max(0, place - len("his middle ")), place + 1):
        if (cue := _INTRODUCTION.match(text, start.start())) and cue.end() > place:
            return cue
    return None


def before(text: str, start: int) -> int:
    """The weight of the words that end at `start`."""
    last = _LAST_WORDS.match(text[max(0, start - 40) : start][::-1])
    return _weigh(last[0]) if last else 0


@lru_cache(maxsize=8192)
def _weigh(backwards: str) -> int:
    cue = _BEFORE.search(backwards[::-1].lower())
    return _WEIGHTS[cue.lastgroup] if cue else 0


def after(text: str, end: int) -> int:
    cue = _AFTER.match(text, end)
    return _WEIGHTS[cue.lastgroup] if cue else 0


def is_date(text: str, start: int, end: int) -> bool:
    """Whether a word that is both a name and a month is the month here."""
    return text[start:end].lower() in _MONTHS and bool(
        _DATE_AFTER.match(text, end) or _DATE_BEFORE.search(text, max(0, start - 10), start)
    )


def most_before(word: str) -> int:
    """The greatest weight of any words that end with `word`."""
    return max(_ENDING_PHRASES.get(word.lower(), 0), before(f"{word} ", len(word) + 1))


def most_after(word: str) -> int:
    """The greatest weight of any words that begin with `word`."""
    return max(_OPENING_PHRASES.get(word, 0), after(f" {word}", 0), after(f", {word}", 0))
