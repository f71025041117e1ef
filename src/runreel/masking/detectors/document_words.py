"""The words that name a document, and those that explain a number as something else."""

import re
from collections.abc import Iterator
from functools import lru_cache

from runreel.masking.detectors import numbers

FAR, _CLOSE = 240, 8
_ZEROS = str.maketrans("123456789", "0" * 9)  # so that the rows of a statement look alike
_BEFORE_NUMBER = "[ .:#№]{1,4}"

# `<` and `>` stand for the ends of a word, which RE2 knows only in ASCII. Common misspellings count.
# `~` says that the number must follow at once.
_WORDS = {
    "iin": r"<(?:иин|бин|жсн|бсн|iin|bin)>|<(?:иин|бин|жсн|бсн)[аеуоіы]|сәйкестендіру"
    r"|(?:индивидуальн|бизнес)[а-я -]{1,5}идентификац|идентификационн[а-я]+ номер",
    "inn": r"<(?:ин{1,3}|и[эе]н+[эе]н+|inn|tin|itin|огрнип)>|налогоплат|налогов[а-я]+ номер"
    r"|<рнн>|салық төлеуші|tax(?:payer)?.?(?:id|number)",
    "snils": r"[сз]н[иеы]л+[сз]|снисл|snils|страхов[а-я]+ (?:номер|свидет)|пенсионн|зел[её]н[а-я]+ карточк",
    "ssn": r"<ssn|<ss ?#|social.(?:security|insurance)|my social>"
    r"|(?:your|his|her) social(?:[?:,]| is)|<soc.{1,2}sec",
    "document": r"п[ао][сз]+п[оа]?р|пасорт|<загран|уд[оа]ст[оа]?в|уд[./] ?л|<удост[.-]|водит(?:ельск|\.)"
    r"|<пр[ао]в(?:а|ах|ами)>|<ву>"
    r"|<в ?[/.] ?[убy]>|св[ие]д[еи][тл]|<св ?- ?в|рождени[ия] реб|о рождении|вое?н+[а-я.]* ?бил|военник"
    r"|военком|приписн|<(?:мед)?пол[ие]с|<[од]мс>|страховк|<внж>|вида? на жительство|куәлі|төлқұжат|pas+port"
    r"|driv[a-z'’]+.licen[sc]e|<dl>|id.card|national.(?:id|insurance)|identity.(?:card|doc)"
    r"|<удостак|<удос>|<свид\.|<свид ?- ?в|о рожд\.|<метрик[аеиу] реб|<енп>|медстрах|воинск|әскери билет"
    r"|<(?:ein|nino|nhs)>|<ni.(?:number|no>|is>)|(?:state|government|photo).id>|medica(?:re|id)|green.card|birth.certificate|military.id|residence.permit|(?:policy|insurance|licen[sc]e|id).(?:number|no>)"
    r"|(?:номер[а-я]?|данные|реквизиты) документа|<сери[яиюей]",
    "pseudonym": r"account.(?:number|no>)|номер[а-я]? сч[её]та|(?:лицев|расч[её]тн|текущ)[а-я]+ сч[её]т|<р/с"
    r"|<(?:account|acct|a/c|сч[её]т[ау]?|шот[а-я]{0,4})(?: no| is)?~|шот[а-яң]{0,5} нөмір",
}
KINDS = frozenset(_WORDS)
# These count only right before a number that has no evident kind of its own.
_HINTS = {
    "pseudonym": r"ac+o?u?n?ts?|acc|chec?king|chk|chequing|sav(?:ings)?"
    r"|сч|[щш][её]т[ау]?|сч[её]т[а-я]{0,2}|л/с|(?:есеп)?шот[а-яң]{0,6}",
    "document": r"ppt?|psp|пасп|doc|док|licen[sc]e|lic",
}
_HINT_END = r"""(?:[ ._]{1,2}(?:no|nr|num|number|номер))?(?: is)?[ .:#№/='"*-]{1,5}"""
_HINT = re.compile(
    r"(?<![^\W_])(?:{}){}\Z".format("|".join(f"(?P<{k}>{v})" for k, v in _HINTS.items()), _HINT_END)
)
# The offices and errands for which people quote a document without naming it.
_OFFICES = (
    r"госуслуг|<(?:мфц|гибдд|гаи|пфр|сфр|фнс|мвд|уфмс|фмс|загс|цон)[аеу]?>|<egov|налогов|деклараци|поликлиник"
    r"|больниц|<(?:о[ув]?фмс|[роу]{0,2}овд|увд)>"
    r"|субсиди|пособи[еяю]|<пенси[июя]|медицинск|страхов[аоы]|личност|персональн[а-я]+ данн|значн[а-я]+ номер"
    r"|<(?:мо[йи]|ваши?|сво[йи]) (?:документ|идентификатор|данные)|данные:|реквизит|<(?:dmv|irs)>"
)


def _for_re(words: str) -> re.Pattern[str]:
    """For texts that begin with a space: `re` skips a branch quickly only if it starts with a character."""
    words = words.replace("~", rf"{_BEFORE_NUMBER}\Z").replace(r"|\b", r"|\W")
    return re.compile(words.replace("<", r"[\W_]").replace(">", r"(?![^\W\d_])"))


def _for_re2(words: str) -> str:
    words = words.replace("~", rf"{_BEFORE_NUMBER}\d")
    return "(?i:{})".format(words.replace("<", r"(?:^|[^a-zа-я]|\\[nt])").replace(">", "(?:[^a-zа-я]|$)"))


_CUES = {kind: _for_re(words) for kind, words in {**_WORDS, **numbers.CUES}.items()}
_OFFICE = _for_re(_OFFICES)
HINT_TRIGGER = rf"(?i:(?:{'|'.join(_HINTS.values())}){_HINT_END}[\\\"]*[a-z]?\d)"
TRIGGER, OFFICIAL_TRIGGER = _for_re2("|".join(_WORDS.values())), _for_re2(_OFFICES)

OWNED = r"(?:мо[йяиеё]|у меня|менің|my)(?: [a-zа-яё]+){1,2}[ :—-]{1,3}"
_OWNED = re.compile(rf"\b{OWNED}$")
_SENTENCE_END = re.compile(r"\d|\n|[.!?](?! (?:это|вот|бұл|this is|that is|that's|it's) )")
_NUMBERED = re.compile(r"(?:номер|нөмір|№|number|\bno\b|#|цифр|сери)\D{0,48}(?:\d\d ?\d\d\D{1,24})?$")
_OTHER = re.compile(
    r"(?:order|invoice|ticket|\bref|amount|balance|limit|total|price|fee|\bcode|\bzip|timestamp|transaction"
    r"|(?<!tax)(?<!tax )(?<!national)(?<!national )(?<!military )(?<!state )(?<!photo )(?<!government )"
    r"(?:\b|_)id|income|salary|\bord\b|\bcase|номер (?:\w+ )?дела"
    r"|заказ|договор|заявк|обращени"
    r"|протокол|сумм|лимит|баланс|остат|доход|зарплат|стоимост|плат[её]ж|\bкод|индекс|\bчек|\bбик|(?<!/)\bкпп"
    r"|\bогрн|\bуин|корреспондентск\w+ сч[её]т|\bкорр?[. ]{0,2}сч[её]т"
    r"|талон|квитанци|заявлени"
    r"|\bдо\b|\bот\b|свыше|более|приказ|закон)\w{0,3}(?: is| of| no| number)?\W{0,5}$"
)


def _before(text: str, start: int, reach: int) -> str:
    return text[max(0, start - reach) : start].lower()


def named_before(text: str, start: int) -> Iterator[tuple[int, str]]:
    """The kinds that are named before `start`, with their distances, nearest first.

    The word right before a number mostly settles it, so the far window is read only on demand.
    """
    close = _before(text, start, _CLOSE + 48).translate(_ZEROS)
    yield from (named for named in _named_in(f" {close}") if named[0] < _CLOSE)
    yield from (named for named in _named_in(f" {_before(text, start, FAR)}") if named[0] >= _CLOSE)


@lru_cache(maxsize=64)  # one place is asked about for each way to read its number
def _named_in(window: str) -> tuple[tuple[int, str], ...]:
    ends = {kind: match.end() for kind, cue in _CUES.items() for match in cue.finditer(window)}
    return tuple(sorted((_distance(window, end), kind) for kind, end in ends.items()))


def _distance(window: str, end: int) -> int:
    """A word in a question is close to the number in the answer."""
    distance = len(window) - end
    return _CLOSE if distance > _CLOSE and numbers.ANSWER.fullmatch(window, end) else distance


def named_after(text: str, end: int) -> list[str]:
    """The kinds that the rest of the sentence names, or a "This is…" after it, before another number."""
    window = _SENTENCE_END.split(text[end : end + 60].lower())[0]
    return [kind for kind in _WORDS if _CUES[kind].search(f" {window}\n")]


def hinted(text: str, start: int) -> str:
    """The kind that an abbreviation or a loose word right before `start` points to."""
    hint = _HINT.search(_before(text, start, 32))
    return (hint and hint.lastgroup) or ""


def names_a_document(text: str) -> bool:
    """By more than the word for a series, which products have too."""
    lower = f" {text.lower()}"
    return len(_CUES["document"].findall(lower)) > lower.count("сери") or "билет" in lower


def is_official(text: str, start: int, end: int) -> bool:
    return bool(_OFFICE.search(f" {text[max(0, start - FAR // 2) : end + 60].lower()}"))


def is_owned(text: str, start: int) -> bool:
    return bool(_OWNED.search(_before(text, start, 40)))


def is_numbered(text: str, start: int) -> bool:
    return bool(_NUMBERED.search(_before(text, start, 80)))


def is_something_else(text: str, start: int) -> bool:
    return bool(_OTHER.search(_before(text, start, 28)))
