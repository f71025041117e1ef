import re

import pytest

PERSONAL = [
    ("Write to {}.", "Ivan.Petrov+bank@mail.example.kz"),
    ("<{}>", "anna@example.com"),
    ("Пишите: {}", "иван@почта.рф"),
    ("{}", "+7 (701) 123-45-67"),
    ("Мой номер {}, жду", "8-914-817-41-95"),
    ("{}", "87011234567"),
    ("{}", "(415) 555-2671"),
    ("+44 20 7946 0958 {}", "020 7946 0959"),
    ("2027-01-02 {}", "89161234567"),
    ("89161234567,{}", "89167654321"),
    ("Phone:\n{}", "467 3395"),
    ("{}", "+375\xa029\xa0123\xa045\xa067"),
    ("{} 12/29", "4111 1111 1111 1111"),
    ("{}", "378282246310005"),
    ("refund {}", "4111111111111111"),
    ("the balance of {}", "4111111111111111"),
    ("карта {}", "4276 - 1234 - 5678 - 9012"),
    ("key {} failed", "sk-proj-" + "a1B2" * 8),
    ("{}", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.c2lnbmF0dXJl"),
    ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", "MIIEowIBAAKCAQEA"),
    ("postgres://app:{}@db.internal.net/bank", "s3cr@t"),
    ("GET /v1?api_key={}&page=2", "abc%20def"),
    ("AUTHORIZATION: Basic {}\nAccept: text/html", "dXNlcjpwYXNz"),
    ("Cookie: theme=dark; sid={}", "opaque"),
    ("Login(user='a', password='{}')", "correct horse"),
    ("Routing 021000021, account {}, checking", "483920571166"),
    ("Acct # {} shows a fee", "0045512987"),
    ("на счет {} не пришли деньги", "2204567890123"),
    ("По СБП на номер {}", "9161234567"),
    ("My NI number is QQ {} C", "12 34 56"),
    ("\x1b[32mИИН {}\x1b[0m", "880314350127"),
    ("\x1b[1m{}\x1b[0m", "4111111111111111"),
    ("Home address: {}, status: active", "12 Baker Street, London"),
    ("my password is {}.", "hunter22"),
    ('The tool said {{"account_number": "{}"}} today', "KZ86125KZT5004100100"),
]
READABLE = [
    "1 000 000 ₸ at 14.5% from 2027-01-02 11:40:25 to 02.01.2028",
    "Лимит по карте 1 500 000 руб., звоните с 9.00 - 18.00",
    "Call us before 2027-01-02 about 12 345 678 KZT",
    "DP-019 gpt-4o-2024-08-06 claude-sonnet-4@20250514 logo@2x.png",
    "1767354000 1767354000000 1767354000123456 1767354000123456789 0.89161234567",
    "550e8400-e29b-41d4-8716-446655440000 12345678-4111-1111-1111-111111111111",
    "call_89161234567abc chatcmpl-4111111111111111Ab ORD-89161234567 order 89161234567",
    "http://127.0.0.1:43181/v1/chat/completions?limit=100",
    "карта открыта 20270102",
    "We sent 123456789 to your account. Your account earned 12345678 points. На счет 15 250 300 руб.",
    '{"thoughtSignature": "Cq+79161234567/aa=="}',
    "in 2021 2022 2023 2024",
    "To reset your password: open the app. max_tokens=1024, password={password}",
    "data:image/png;base64," + "AAAA/AKIAABCDEFGHIJKLMNOP/" * 20,
    "half an emoji \ud83d, a NUL \0 and C:\\users\\new",
]


@pytest.mark.parametrize(("template", "value"), PERSONAL)
def test_personal_value_is_masked_once(masker, stranger, template, value):
    masked = masker.text(template.format(value))
    assert value not in masked
    assert not [word for word in re.findall(r"\w{5,}", value) if word in masked and word != "example"]
    assert stranger.text(masked) == masked


@pytest.mark.parametrize("text", READABLE)
def test_what_explains_a_run_stays(masker, text):
    assert masker.text(text) == text
