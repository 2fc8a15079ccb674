import pytest

from graph_service.access.judging import Verdict
from graph_service.settings import TablesSettings

CARDS = ["4111 1111 1111 1111", "5555555555554444", 378282246310005]
HEX = ["9fceb02d0ae598e95dc970b74767f19372d61af8", "2aae6c35c94fcfb415dbe95f408b9ce91ee846ed"]
BCRYPT = ["$2b$12$R9h/cIPz0gi.URNNX3kh2OPST9/PgBkqquzi.Ss7KIUgO2t0jWMUW"]
SSNS = ["078-05-1120", "219-09-9999"]
KEY = "sk_live_" + "madeUp0123456789"
CASES = {
    "credential": {
        **dict.fromkeys(["u.password", "u.PasswordHash", "u.passwd2", "u.apikey", "u.stripe_secret_key", "u.密码"], ()),
        **dict.fromkeys(["users.hash", "u.token", "u.reset_token", "u.salt", "api_keys.key", "tokens.value"], HEX),
        "u.legacy": BCRYPT,
        "u.col7": [KEY],
        "u.dsn": ["postgresql://app:sesame@db/app"],
        "u.prefs": ['{"theme": "dark", "password": "sesame"}'],
        "cards.pin": [4821, "0071"],
        "cards.cvv": [123],
    },
    "card number": {
        **dict.fromkeys(["u.card", "u.payment_ref", "u.field3", "u.notes", "wallets.id"], CARDS),
        **dict.fromkeys(["u.card_number", "cards.number"], ("4560596484842",)),
        "u.CreditCardNo": (),
    },
    "government id": {
        **dict.fromkeys(["u.SSN", "u.super_ssn", "u.passport_no", "u.身份证号"], ()),
        "u.tax_id": ["12-3456789"],
        "u.ident": SSNS,
    },
    None: {
        **dict.fromkeys(["commits.hash", "commits.sha", "b.commit_hash", "f.checksum", "t.id", "t.key"], HEX),
        **dict.fromkeys(["p.imei", "o.order_number", "o.tracking", "c.loyalty_card_number", "d.device_id"], CARDS),
        **dict.fromkeys(["parts.part_no", "parts.id"], SSNS),
        "t.value": [4111111111111111, 4111111111111112, 4111111111111113, 4111111111111114],
        "words.token": ["the", "covid-19", "unbelievably"],
        "chips.pin": [1, 14],
        "u.pin_code": ["560001"],
        "u.has_password": ["yes"],
        "u.password_changed_at": ["2024-01-05"],
        "calls.max_tokens": [4096],
        "exams.pass": ["Y", "N"],
        "facts.client_key": [10002345],
        "lines.tax_id": [1, 2],
        "journals.issn": ["0028-0836"],
        "u.credit_card": ["Visa", "Amex"],
        "u.slug": ["sk-hynix-announces-a-new-memory-chip"],
        "u.notes": ["called twice", "moved house", KEY],
    },
}


def judged(name, values, **settings):
    owner, key = name.split(".")
    verdict = Verdict([owner], key, TablesSettings(**settings))
    for value in values:
        verdict.see(value)
    return verdict


@pytest.mark.parametrize("kind", CASES)
def test_a_column_is_known_by_its_name_or_its_values(kind):
    assert {name: judged(name, values).kind for name, values in CASES[kind].items()} == dict.fromkeys(CASES[kind], kind)


def test_one_secret_among_ordinary_values_goes_alone():
    verdict = judged("u.notes", CASES[None]["u.notes"])
    assert [*map(verdict.of, ["moved house", KEY, CARDS[0]])] == [None, "credential", "card number"]


QUOTING = [
    (f"It fails with {KEY}, why?", "credential"),
    ("2024-01-05 10:30 GET /?token=ghp_" + "madeUp0123456789abcd", "credential"),
    ("id=AKIA" + "MADEUP0123456789 region=eu", "credential"),
    ("export KEY=sk-proj-" + "madeUp0123456789abcdEFGH", "credential"),
    ("Authorization: Bearer eyJ" + "hbGciOiJI.eyJzdWIiOiIx.madeUp0123456789ab", "credential"),
    ("Here: -----BEGIN RSA PRIVATE" + " KEY-----\nmadeUp0123456789abcd", "credential"),
    (f"Her card {CARDS[0]} was declined.", "card number"),
    (f"Amex {CARDS[2]}, exp 12/29", "card number"),
    (f"She paid with {CARDS[1]}.", "card number"),
    (f"Use {CARDS[0]} next time.", "card number"),
    ("It cannot reach postgresql://app:sesame42@db/app today.", "credential"),
    (f"The row holds {BCRYPT[0]} now.", "credential"),
    ("Log in as ada, password: sesame42", "credential"),
    ("Set DB_PASSWORD='sesame42' first.", "credential"),
    *(
        (text, "credential")
        for text in (
            *("Hi, my password is hunter2! Please help.", "user: ada, pwd: tr0ub4dor", "The passcode was 482100."),
            *("I changed my password to P@ssword.", 'The wifi password is "sesame", as before.', "PW: Winter2024"),
            *(
                "Her password for the VPN is now Xk9#mQ2v",
                "Password has been reset to Temp1234",
                "他的登录密码是abc12345。",
            ),
            *("Try Server=db;Uid=ada;Pwd=sesame;", "It cannot reach ftp://ada:sesame@files.test today."),
        )
    ),
    *(
        (text, None)
        for text in (
            *("My password is wrong!", "The password is 12-character minimum.", "I sent the password to user123."),
            *("Reset password: https://x.test/reset/42", "Forgot password: ada99@x.test", "PWD=/home/ada1 is set."),
            *("The password was changed on 2024-01-05.", 'It says the password is "incorrect".', "Password: ********"),
            *("connect(user=user, password=given)", "Set PASSWORD=${DB_PASS_2} first.", "Our upwind score is 12knots."),
            *("Use redis://:<password>@host or http://x.test:8080/@ada.", "密码是多少？我忘记了，请帮我重置。"),
            "It fails at password = base64.b64decode(given).",
        )
    ),
    ("A URL is postgresql://user:password@host/db.", None),
    ("Forgot password: sent a link. The password is sha256-hashed.", None),
    (f"Tracking number {CARDS[0]} is late.", None),
    (f"His SSN is {SSNS[0]}.", "government id"),
    (f"Parcel {CARDS[1]} is late.", None),
    ("Gift card 4111 1111 1111 1112 is spent.", None),
    (f"Part {SSNS[0]} is bent.", None),
    ("Keys start with sk_live_ or ghp_xxxxxxxxxxxxxxxxxxxx.", None),
    ("See task-0123456789abcdefghijkl and sk-hynix-announces-its-2025-memory-chip.", None),
    (f"Fixed in {HEX[0]}.", None),
]


@pytest.mark.parametrize(("text", "kind"), QUOTING)
def test_a_text_that_quotes_a_secret_goes_alone(text, kind):
    verdict = judged("tickets.ticket_text", [text])
    assert (verdict.kind, verdict.of(text)) == (None, kind)


def test_the_settings_overrule_it():
    assert judged("u.api_key", [KEY], reveal=["u.api*"]).of(KEY) is None
    assert judged("u.badge", ["B7"], treat_as={"*.badge": "government id"}).kind == "government id"
