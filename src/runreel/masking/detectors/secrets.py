"""Keys, tokens and passwords that are recognised by their form or by the words before them."""

import re
from collections.abc import Iterator

from runreel.masking.detectors.detector import Context, Detector, Hit
from runreel.masking.stand_ins import TOKEN

_KEYS = (
    r"sk-[\w-]{16,}",  # OpenAI, Anthropic and the many that follow them
    r"[sr]k_(?:live|test)_\w{10,}",  # Stripe
    r"(?:gh[pousr]|github_pat|gsk|hf|npm|lsv2|whsec)_\w{24,}",
    r"(?:glpat|xai|pplx|xox[abeprs])-[\w-]{20,}",
    r"AIza[\w-]{30,}",  # Google
    r"ya29\.[\w-]{20,}",
    r"A[KS]IA[0-9A-Z]{16}\b",  # AWS
    r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",  # JSON web tokens
    r"\d{8,10}:AA[\w-]{30,}",  # Telegram bots
)
_KEY = "|".join(_KEYS)
_PASSWORD = r"(?i:pas+w(?:or|ro|r|o)?d|passcode|п[ао]рол[ья]|құпия ?сөз(?:ім|і)?)"
_WHOSE = r"(?: (?:от|для|к|в|на|for|to|on)(?: [^\W\d]{1,16}){1,2})?"
_IS = r"(?: (?:is|was|now|был|теперь|это|такой|у меня)){0,2}(?: [—-]|:)? "
_WHOSE_BYTES = _WHOSE.replace(r"[^\W\d]{1,16}", r"[^\s\d]+")  # RE2's `\w` is ASCII
_NO_PASSWORD = r"(?!\d\d?[./]\d\d?[./]\d|\d{4}-\d\d-|https?:|/|\S{1,64}@\S{1,64}\.[a-z]|\d+(?:\.\d+){3})"
_VERBS = r"\w*(?:ть|ться|те|[ае]но|забыла?|верно|нужно|помню|клиента)\b"
_UNIT = r"(?i:[$€£₽₸]|руб|р\b|т[ег]|usd|eur|kzt|rub|times|раз)"
_CODE = r"(?i:cv[vc]2?|pin(?:.?code)?|security code(?: on the back)?|digits on the back"
_CODE += r"|цифры (?:сзади|на обороте)|пин(?:.?код(?:ым)?)?|свв)"


def _detector(trigger: str, pattern: str, flags: int = 0) -> Detector:
    """The secret is the pattern's first group."""
    compiled = re.compile(pattern, flags)

    def find(text: str, context: Context) -> Iterator[Hit]:
        return (Hit(*match.span(1), "secret") for match in compiled.finditer(text))

    return Detector(find, ((trigger,),), verbatim=True)


DETECTORS = (
    _detector(_KEY, rf"(?<![\w-])({_KEY})", re.ASCII),
    _detector(TOKEN, f"({TOKEN})"),
    _detector(
        "PRIVATE KEY",
        r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
        r"(?:[\w\s+/=:,\\]|-(?!----))*+(?:-----END [A-Z ]{1,40}-----)?)",
    ),
    _detector(r":\\*/\\*/[^\s/]*:[^\s/]+@", r"://[^\s/:\"]*+:([^\s/\"]+)@"),
    _detector(
        r"(?i:bearer) [\w.~+/=-]{8}", r"\b(?i:bearer) ((?=[\w.~+/=-]{0,40}\d)[\w.~+/=-]{8,})(?<!\.)", re.ASCII
    ),
    _detector(r"(?:[?&]|&amp;)(?:key|sig)=", r"(?:[?&]|&amp;)(?:key|sig)=([\w%+/=-]{16,})", re.ASCII),
    _detector(
        rf"{_PASSWORD}{_WHOSE_BYTES}{_IS}«?[!-~]*\d",
        rf"{_PASSWORD}(?:(?!:){_IS}[\"'«]?|(?= ){_WHOSE}{_IS}[\"'«]?{_NO_PASSWORD})"
        r"((?=[!#-&(-~]{0,40}\d)[!#-&(-\[\]-~]{6,})(?<![.,;)])",
    ),
    _detector(
        rf"{_CODE}{_WHOSE_BYTES}{_IS}\d{{3}}",
        rf"\b{_CODE}{_WHOSE}{_IS}(\d{{4}}|\d{{6}}|(?<![Pp][Ii][Nn] )\d{{3}})"
        rf"(?![\w%]|[.,:/ -]\d{{3}}|[.,:/-]\d| ?{_UNIT})",
    ),
    _detector(
        "(?i:кодовое слово|кодтық сөз)",
        rf"(?i:кодовое слово|кодтық сөз(?:ім)?){_IS}[\"'«]?(?!{_VERBS})"
        r"(\w{4,32})(?=[\"'»,.;!]|$|\n| [аи] )",
    ),
    _detector(
        r" (?:-u|--user) [^\s:]+:", r"\bcurl\b[^\n]{0,400}? (?:-u|--user) [\"']?[^\s:]{1,64}:([^\s\"'$]+)"
    ),
)
