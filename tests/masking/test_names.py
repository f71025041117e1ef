import json
import re
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runreel.masking import Known, Masker, Rules

# Exactly the words in brackets are masked.
MARKED = [
    "Please ask [Jennifer] [Okonkwo] about it",
    "Mrs. [Thistlewood] called, and Dr [Hall] answered",
    "[Zorvan] K. [Teklu] signed the form",
    "[Conor] O'[Rourke] and [Anne]-[Marie] van der [Linde]",
    "Signed by [Jean] [DUPONT]",
    "hi, my name is [zorvan] [teklu] and i lost my card",
    "send it to [margaret] [thompson] please",
    "We invited [Helen], [Zorvan] and [Priya].",
    "[Mark] [Brown] has a question",
    "[Rene\u0301e] [Nováková] wrote",
    "Заявление от [Кузнецовой] [Ольги] [Сергеевны] принято",
    "Передайте [Дмитрию], что вклад открыт",
    "Подписал [Гримайло] В. Н. вчера",
    "Согласовано с А. [Верещагиным]",
    "[ПЕТРОВА] [ЕЛЕНА] [ЛЬВОВНА] ПАСПОРТ",
    "здравствуйте это [айгерим] [серикова] хочу закрыть вклад",
    "меня зовут [бекарыс], где моя карта",
    "[Нұрлан] [Сейітқалиұлы] [Жұмабаев] келді",
    "[Айгерімге] ақша аударыңыз",
    "Менің атым [Ұлпан]",
    "Transfer from J. [Whitfield] received",
    "Thanks, [April]. It is due by April 18, as since June",
    "Анам [Күләш] [Тұрсынбаева] келді",
    "Позовите [Лёшу] из кредитного",
    "Ask\xa0Mr.\xa0[Teklu]\xa0now",
    "It was [Lo\u0308gu\u0308t] [Sec\u0327su\u0308do\u0308] again",
    "Cardholder: [YERLAN] [ZHAKSYBAYEV]",
    "Transfer to [Aigerim] [Nurlanovna] and [Dmitriy] [Shevchenko]",
    "Customer(first_name='[Zorvan]', city='Almaty')",
    "GET /find?last_name=[Teklu]&page=2",
]
READABLE = [
    "You are a helpful assistant of Halyk Bank. Will you Mark it as Paid in May?",
    "Claude Sonnet, Gemini Flash and Llama run on Amazon Bedrock with Jenkins and Kafka",
    "Mark the function. Bill the client. Grace Period applies. Wireless Earbuds cost more.",
    "Offices in San Francisco, Almaty, New York and on Lincoln Avenue",
    'File "/home/john/app/anna.py", line 3, in get_terms\n    raise ValueError(john_doe)',
    "token = self._identity_token\napi_key = os.environ.get('KEY')",
    "Вклад «Виктория» и тариф Надежда доступны в Казахстане, Ростове и на ул. Пушкина",
    'Депозит "Айгерим" открыт на проспекте Назарбаева',
    "Причина отказа: основной долг. Процентов не начислено. Магазин закрыт, на уровне уголовной статьи.",
    "Вера в любовь и надежда на роман. Целевой файл готов. Московский Кредитный Банк",
    "Закрытие Счетов Клиентов. Goldman Sachs uses Monte Carlo. Thanks Claude",
    "Құрметті клиент, сіздің мақсат пен талант туралы сұрағыңыз",
    '{"name": "get_weather", "model": "Claude", "full_name": "acme/widgets", "first_name": "{first}"}',
    '{"properties": {"last_name": {"type": "string", "description": "The family name"}}}',
]


@pytest.mark.parametrize("marked", MARKED)
def test_names_and_nothing_else_are_masked(masker, stranger, marked):
    text = re.sub(r"[\[\]]", "", marked)
    expected = "(?i:masked|имярек)\\w{6}".join(map(re.escape, re.split(r"\[.*?\]", marked)))
    masked = masker.text(text)
    assert re.fullmatch(expected, masked), masked
    assert stranger.text(masked) == masked
    for ascii_only in (True, False):
        held = masker.text(json.dumps({"say": f"\n{text}"}, ensure_ascii=ascii_only))
        assert json.loads(held) == {"say": f"\n{masked}"}


@pytest.mark.parametrize("text", READABLE)
def test_words_that_only_look_like_names_stay(masker, text):
    assert masker.text(text) == text


@pytest.mark.parametrize("field", ["firstName", "customer.last_name", "ФИО", "cardholder"])
def test_a_name_field_is_masked_whatever_it_holds(masker, field):
    assert masker.value({field: "Sunny"})[field].startswith("Masked")
    assert "Sunny" not in masker.text(json.dumps({field: "Sunny"}))


@pytest.mark.parametrize("name", ["Ольга Кузнецова", "Anne-Marie Strauß"])
@pytest.mark.parametrize("change", [str.upper, str.lower, str.title, lambda name: name.split()[-1]])
def test_changing_a_name_and_masking_it_commute(masker, name, change):
    masked = masker.value({"full_name": name})["full_name"]
    assert masker.value({"full_name": change(name)})["full_name"] == change(masked)


@pytest.mark.parametrize("mention", ["ГРИМАЙЛО", "гримайло", "Зорвану", quote("Зорван"), "x\nЗорван"])
def test_a_name_is_masked_wherever_else_the_run_mentions_it(masker, mention):
    assert masker.text(mention) == mention
    earlier, _ = masker.value([json.dumps([mention]), {"full_name": "Зорван Гримайло"}])
    assert "имярек" in earlier.lower()


def test_a_name_that_is_also_a_word_leaves_the_word(masker):
    known = Known()
    masker.value({"first_name": "Hope"}, known)
    assert re.fullmatch(r"Masked\w+, we hope so", masker.text("Hope, we hope so", known))


def test_a_text_that_another_run_had_still_teaches_this_one(masker):
    for _ in range(2):
        assert "TEKLU" not in masker.value(["Mr. Teklu is here", "TEKLU"])


def test_the_name_of_a_customer_is_a_name_and_that_of_a_tool_is_not(masker):
    masked = json.loads(masker.text(json.dumps({"customer": {"name": "Sunny"}, "tool": {"name": "Rainy"}})))
    assert (masked["customer"]["name"][:6], masked["tool"]["name"]) == ("Masked", "Rainy")


def test_an_allowed_name_stays():
    masker = Masker(Rules(allow=("Айгерим Серикова",)), "key")
    assert re.fullmatch(
        r"Я Айгерим Серикова, а вы Имярек\w+", masker.text("Я Айгерим Серикова, а вы Дмитрий")
    )


def test_a_name_is_found_anywhere_in_a_long_line(masker):
    assert "Thompson" not in masker.text("It was fine. Margaret Thompson agreed. " * 400)


WORDS = [
    "\n",
    *re.split(" ", 'Anna Mr. Brown Will Teklu and , Иван Петров И. меня зовут anna Bank the said "'),
]


@given(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join))
def test_masking_names_is_idempotent(masker, stranger, text):
    masked = masker.text(text)
    assert stranger.text(masked) == masked
