"""Values as chats, calls, notes and tool results spell them. The rows are model-written."""

import json
import re

import pytest

from runreel.masking import Known, Masker, Rules, shape

PERSONAL = [
    ("acc no {} sort code 20-45-77", "48291573"),
    ("moved it to chk {}", "482915733"),
    ("есепшотыма {} түспеді", "48291573300417"),
    ("my\xa0account\xa0{}", "48291573"),
    ("ppt no. {}", "548291573"),
    ("state id {}", "48291573"),
    ("passport no is {}", "C4X82T915"),
    ("licence no {}", "SMITH748291JK9AB"),
    ("c/b {}", "6464829157"),
    ("at {}", "773/482-9157"),
    ("0044 20 {}", "7482 9157"),
    ('"Li","{}","li@mail.com"', "3054829157"),
    ("A: Which card? B: Sure, it's {}.", "4111, 1111, 1111, 1111"),
    ("Agent: Your account number?\nCustomer: Yes, give me one moment. It's {}.", "4829 1573 31"),
    ("Agent: Your phone?\nCaller: Um, {}.", "6 1 7, 4 8 2, 9 1 5 7"),
    ("Agent: Confirm your social? Caller: {}.", "372, 81, 4056"),
    ("it's {}", "oh seven nine double one, two three four, five six seven"),
    ("Телефон нөмірім {}", "сегіз жеті жүз бір, екі жүз отыз төрт, елу алты"),
    ("mail {} at gmail dot com", "tom underscore baker"),
    ("my pasword was {} and it fails", "Tr0ub4dor"),
    ("пароль от лк {} не подходит", "Qwerty2024"),
    ("құпия сөзім {}", "Almaty2023"),
    ("password is {}", "12.05.1990"),
    ("cvv {} exp 09/27", "738"),
    ("пин код {}", "4829"),
    ("кодовое слово {}.", "ромашка"),
    ("curl -u admin:{} https://crm.example", "hunter"),
    ("Client(acct_num='{}', tier=2)", "482915733"),
    ('{{"from_account": "{}"}}', "482915733004"),
    ('{{"account": {{"number": "{}"}}}}', "482915733004"),
    ('{{"creditAccountId": "{}"}}', "40702810500001234987"),
    ('{{"docNumber": "{}"}}', "048291573"),
    ('{{"tel2": "{}"}}', "4954829157"),
    ('{{"field": "passport_number", "value": "{}"}}', "548291573"),
    ('{{"type": "phone", "value": "{}"}}', "4954829157"),
    ("<auth><ns:password><![CDATA[{}]]></ns:password></auth>", "hunter"),
    ("<DbtrAcct><Id><Othr><Id>{}</Id></Othr></Id></DbtrAcct>", "482915733004"),
    ('<param name="apiKey" value="{}"/>', "opaque"),
    ("<LastName>{}</LastName>", "Teklu"),
    ("login\tpassword\nadmin\t{}\n", "hunter"),
    ("id,phone,amount\n" + "1,,12\n" * 30 + "2,{},12", "3054829157"),
    ("Счёт;Сумма\r\n{};12\r\n", "482915733004"),
    ("| Surname | Sum |\n|---|---|\n| {} | 12 |", "Teklu"),
]
BIRTHS = [
    ("Date of birth? Caller: {}.", "21st of June 1979", "01st of January 1979"),
    ("born on {} in Ohio", "July 4, 1982", "January 1, 1982"),
    ("родилась {} года", "5 марта 1988", "1 января 1988"),
    ("Дата рождения? Клиент: {}", "двенадцатое апреля", "1 января"),
    ("Клиент, {} г.р.", "14.02.1969", "01.01.1969"),
    ("туған күнім {}", "17.10.1993", "01.01.1993"),
    ("dob {}", "1/22/90", "1/01/90"),
    ("<BirthDate>{}</BirthDate>", "19880612", "19880101"),
    ("Петрович, {}", "02.11.1985", "01.01.1985"),
    ("{};851102400111", "02.11.1985", "01.01.1985"),
]
READABLE = [
    '{"account": {"available": 12500345, "opened": 20240115}, "contact": {"visits": 12345678}}',
    '{"passport": {"issued": "2015-06-01"}, "name": "password", "value": {"type": "string"}}',
    "Savings: 1234567.89, doc 20240115, acc 0.98765432, acc=0.98765432, password: ${PW_123456}",
    "pin 100 items; the PIN is 4 digits; spin 1234; пин-код за 500 рублей; кодовое слово нужно сменить",
    "Opened 2020-01-02. The firm was born in March 1998 and moved on 4 July 2001",
    "<password>${PW}</password><token>Hello there</token><Order><Number>48291573</Number></Order>",
    "| Plan | Password |\n|---|---|\n| Basic | required |",
    '{"DocNumber": "4471", "doc_no": 482915}',
    "model,token,cost\ngpt-4o,18234,0.12",
    "Полис готов. Заказ ORD - 2024 - 001234, номер вашего дела: 4567890",
]


@pytest.mark.parametrize(("template", "value"), PERSONAL)
def test_value_is_masked_once_in_text_and_in_json(masker, stranger, template, value):
    masked = masker.text(template.format(value))
    assert not {word for word in re.findall(r"\w+", value) if len(word) > 2} & set(re.findall(r"\w+", masked))
    assert value not in masked
    assert stranger.text(masked) == masked
    assert json.loads(masker.text(json.dumps([template.format(value)]))) == [masked]


@pytest.mark.parametrize(("template", "date", "new_year"), BIRTHS)
def test_a_birth_date_keeps_only_its_year(masker, template, date, new_year):
    masked = masker.text(template.format(date))
    assert new_year in masked
    assert masker.text(masked) == masked
    assert re.fullmatch(shape("birth_date", new_year), date)


@pytest.mark.parametrize("text", READABLE)
def test_look_alikes_stay(masker, text):
    assert masker.text(text) == text


@pytest.mark.parametrize("value", ["482915733004", "DE89370400440532013000"])
def test_a_value_has_one_stand_in_in_json_xml_and_a_table(masker, value):
    stand_in = masker.value({"account_number": value})["account_number"]
    for template in ("<AccountNumber>{}</AccountNumber>", "n,account_number\n1,{}", '{{"to_account": "{}"}}'):
        assert masker.text(template.format(value)) == template.format(stand_in)


def test_a_users_rule_covers_elements_and_columns():
    masker = Masker(Rules(drop=("note",)), "key")
    assert masker.text("<note>in debt</note>") == "<note>[dropped]</note>"
    assert masker.text("n,note\n1,in debt") == "n,note\n1,[dropped]"


@pytest.mark.parametrize(
    "text", ["Authorization: card 5", "token: \" Joe's.", "Полис 20-00-00, 2a02:6b8:c03:500::1f"]
)
def test_a_stand_in_is_no_new_evidence(masker, stranger, text):
    masked = masker.text(text)
    assert masked != text
    assert stranger.text(masked) == masked


def test_thousands_of_known_numbers_are_found_as_whole_words(masker, capfd):
    known = Known()
    for number in range(48290000, 48299000):
        known.add(number)
    assert "48291573" not in masker.text("see 48291573.", known)
    assert masker.text("see 482915731 A48291573", known) == "see 482915731 A48291573"
    assert not capfd.readouterr().err
