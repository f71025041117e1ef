"""The `[masking]` settings, and what the name of a field says about its value."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from runreel.masking.stand_ins import shrunk

Cue = Literal[
    "phone", "card", "name", "iin", "inn", "snils", "ssn", "document", "account", "paper", "ip", "birth_date"
]
"""What a field's value is, if it has the form."""
Treatment = Literal["", "keep", "dropped", "secret", "token", "pseudonym", "plain", "person"] | Cue
"""`token` is secret if text. `plain` marks ids, times and amounts. The `name` of a `person` is a name."""


class Rules(Struct, forbid_unknown_fields=True, frozen=True):
    drop: tuple[str, ...] = ()
    pseudonymise: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    patterns: dict[str, str] = {}

    def __post_init__(self) -> None:
        for name in (*self.drop, *self.pseudonymise, *self.keep):
            if "*" in name or not _words(name):
                raise ValueError(f"{name!r} is not a field name. Give its last words, without wildcards")


_PIECE = re.compile(r"\s*(?:[^\W\d_]{1,15}|\S{1,5})\s*")
_PROSE = re.compile(r"\s*+(?!(?i:bearer|basic|token|digest) )\S++\s++\S")
HEADERS = ("authorization", "proxy-authorization", "cookie", "set-cookie", "x-api-key", "api-key")
# In `{"type": "passport", "number": …}`, one member names the other.
LABEL_KEYS = ("name", "key", "field", "type", "kind", "label", "тип")
VALUE_KEYS = ("value", "number", "no", "num", "series", "номер", "серия")
_BUILT_IN: dict[Treatment, str] = {
    "secret": """authorization cookie cookies api_key api_keys password passwords passwd pwd passphrase
        passcode secret secret_key access_key private_key subscription_key masking_key credential credentials
        access_token refresh_token auth_token api_token id_token session_token cvv cvv2 cvc pin_code
        security_code card_pin code_word пароль құпия_сөз пин_код кодовое_слово""",
    "token": "token",
    "pseudonym": """account_number account_numbers account_no acct acct_no acct_number
        номер_счета номер_счёта шот_нөмірі
        home_address street_address postal_address mailing_address billing_address shipping_address
        delivery_address residential_address registration_address customer_address
        адрес_проживания адрес_регистрации адрес_доставки домашний_адрес""",
    "account": """account accounts acc acc_no acc_num acc_number account_num account_nr acct_num
        счет счёт шот""",
    "name": """first_name last_name middle_name full_name given_name family_name maiden_name surname
        patronymic fio customer_name client_name patient_name
        person_name contact_name holder_name account_holder cardholder
        cardholder_name recipient_name sender_name beneficiary_name applicant_name borrower_name
        employee_name payer_name payee_name фио фамилия отчество имя имя_клиента аты_жөні тегі""",
    "person": "customer patient applicant borrower recipient beneficiary person passenger employee клиент",
    "iin": "iin bin iin_bin иин бин жсн бсн",
    "inn": "inn tin tax_id tax_number taxpayer_id инн",
    "snils": "snils снилс",
    "ssn": "ssn social_security_number",
    "document": """passport passport_no passport_number passport_id passport_series national_id id_number
        id_card id_card_number driver_license drivers_license driver_licence license_number licence_number
        identity_document identity_card id_document driving_licence driving_license policy_number
        удостоверение паспорт номер_паспорта серия_паспорта номер_удостоверения""",
    "paper": "doc_number doc_no document_number document_no номер_документа",  # may be an invoice
    "birth_date": "birth_date date_of_birth birthday birth_dt born dob дата_рождения дата_рожд туған_күні",
    "ip": "ip ip_address remote_addr forwarded_for",
    "phone": """phone phones telephone tel mobile cell fax msisdn whatsapp phone_number phone_numbers
        phone_no mobile_number contact_number contact mob mobile_no tel_no phone_num cellphone cellular
        caller_number мобильный сотовый телефон тел номер_телефона""",
    "card": "card cards pan cc card_number card_numbers card_no cc_number карта номер_карты",
    "plain": """id ids uuid hash sha256 checksum signature fingerprint seed version revision model sku code
        time timestamp created at date ns ms nano amount balance total sum price cost limit count size
        bytes tokens сумма""",
    "": """user_id customer_id client_id chat_id wa_id page_token next_token continuation_token first_token
        per_token stop_token bos_token eos_token pad_token""",
}
_UNANNOUNCED = ("", "keep", "plain", "card", "ip")  # these need no trigger of their own
_IN_HEADING = r"""[,;][^ ]|[ *]*\||\t|\\t|\\*"?(?:\r?\n|\\[rn]|;)"""
_WORD = re.compile(r"[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z]+[0-9]*|[^\W\d_]+[0-9]*")


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _spelled(names: Iterable[str]) -> str:
    """RE2 for the ends of `names`, with any separators. RE2 merges the beginnings of sorted neighbours."""
    spellings = {"[^a-z]{0,2}".join(_words(name)) for name in names}
    needed = (one for one in spellings if not any(one[start:] in spellings for start in range(1, len(one))))
    return "|".join(sorted(needed))


def is_model_text(token: str) -> bool:
    """Whether the value of a field named `token` is a word or more of a model's stream, and no credential."""
    return bool(_PIECE.fullmatch(shrunk(token)) or _PROSE.match(token))


class Fields:
    """A rule applies to a name that ends in its words, in any letter case and with any separators."""

    def __init__(self, rules: Rules) -> None:
        chosen: dict[Treatment, tuple[str, ...]] = {
            "keep": rules.keep,
            "pseudonym": rules.pseudonymise,
            "dropped": rules.drop,
        }
        named = [(name, treatment) for treatment, names in _BUILT_IN.items() for name in names.split()]
        named += [(name, treatment) for treatment, names in chosen.items() for name in names]
        self._treatments = {"".join(_words(name)): treatment for name, treatment in named}
        protected = _spelled(name for name, treatment in named if treatment not in _UNANNOUNCED)
        self.names = f"(?i:{protected})"
        self.trigger = rf"""{self.names}[\d._\]-]*(?:\\*["']\s*[,:=]|\s*[:=]|{_IN_HEADING})"""
        self.treatment = lru_cache(maxsize=8192)(self._treatment)

    def labelled(self, label: object) -> Treatment:
        """The treatment of a value that a neighbour calls `label`."""
        treatment = self.treatment(label) if isinstance(label, str) and len(label) < 40 else ""
        return "" if treatment in ("keep", "plain", "person", "token") else treatment

    def _treatment(self, name: str) -> Treatment:
        last = name[-200:]
        for spelling in (last, last.lower(), last.rstrip("0123456789_")):  # `phone2`
            words = _words(spelling)
            endings = ["".join(words[start:]) for start in range(len(words))]
            if found := [self._treatments[one] for one in endings if one in self._treatments]:
                return "dropped" if "dropped" in found and found[0] != "keep" else found[0]
        return ""
