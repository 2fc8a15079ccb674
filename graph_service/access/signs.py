"""The names and the shapes of credentials, card numbers and government ids."""

import re
from collections.abc import Iterable
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase
from typing import Literal, NamedTuple, TypeAlias

from graph_service.access import passwords
from service_runtime.language.text import identifier_words

Kind: TypeAlias = Literal["credential", "card number", "government id"]

# No value that tells by its shape alone is shorter than 123-45-6789.
SHORTEST_SHAPE = 11
# What the cache holds in place of one secret among a column's ordinary values.
STAND_INS: dict[str, Kind] = {"(jev-graph: a credential)": "credential", "(jev-graph: a card number)": "card number"}


class Sign(NamedTuple):
    """What a name says. With a `shape`, it has other meanings too, and only values of that shape bear it out."""

    kind: Kind
    shape: re.Pattern[str] | None = None


def _ending(names: str) -> re.Pattern[str]:
    """A name's last words say what it is: password_changed_at is a date. In `names`, "_" may be left out."""
    form = "hash(ed)?|digest|salt|enc|(en)?crypted|plain(text)?|raw|value|hint|old|new|md5|sha|last(_four)?"
    return re.compile(f"(^|_)({'|'.join(names.replace('_', '_?').split())})(_?({form}))*$")


_OPAQUE = re.compile(r"(?=.*[\d_=+])(?![\d.]{1,15}$)\S{8,}|(?=.*[a-z][A-Z])\S{16,}|[a-z]{24,}")
_PIN = re.compile(r"\d{4,8}")
_CARD_DIGITS = re.compile(r"\d([ -]?\d){11,18}")
_ID_DIGITS = re.compile(r"(?=(\D*\d){6})[\w ./-]{6,24}")
_NUMBER = "(number|num|no|nr|nbr)"
# The first that fits.
_NAMES = [
    (_ending(names), sign)
    for sign, names in (
        (
            Sign("credential"),
            """[a-z]*pass_(word|wd|phrase|code) pswd (pass|pw|pwd|pin|token|secret|key)_(hash|digest|salt)
            (hashed|encrypted)_(pass|pw|pwd|pin) (api|secret|private|signing|encryption|access)_key
            (access|refresh|auth|authentication|api|bearer|session|reset|oauth|csrf|remember|security|secret)_token
            (client|api|app|consumer|totp|otp|mfa|webhook|shared|jwt|signing)_secret (recovery|backup)_codes?
            (security|secret)_answer cvv cvc card_(pin|security_code)
            passwort kennwort wachtwoord contrasena senha mot_de_passe 密_码 口_令 密_钥""",
        ),
        (Sign("card number"), f"(credit_card|debit_card|cc)_{_NUMBER} (信_用|银_行)_卡_号"),
        (
            Sign("government id"),
            f"""e?ssn social_security_{_NUMBER} national_(id|insurance|identity)_{_NUMBER} passport_{_NUMBER}
            driv(ers?|ing)_licen[cs]e_{_NUMBER} personnummer 身_份_证(_号(_码)?)? 护_照_号(_码)?""",
        ),
        (
            Sign("credential", _OPAQUE),
            """token secret salt pass pw pwd credentials? (otp|totp)_seed
            (auth|session|app|client|licen[cs]e|master|ssh|hmac|recovery|reset|activation)_key""",
        ),
        (Sign("credential", _PIN), f"pin(_{_NUMBER})? otp"),
        (
            Sign("government id", _ID_DIGITS),
            f"""(social_security|national_(id|insurance)|passport(_id)?|id_card|driv(ers?|ing)_licen[cs]e)(_{_NUMBER})?
            ((gov|govt|government|citizen|tax|taxpayer)_id|i?tin|sin|nino|nric|aadhaar|cpf|dni|bsn)(_{_NUMBER})?""",
        ),
        (Sign("card number", _CARD_DIGITS), f"^((credit|debit|payment|bank|full)_)?card(_{_NUMBER})? cc pan 卡_号"),
    )
]
_FLAG = re.compile("(is|has|have|needs?|requires?|must|can|uses?|show|with|num|count|n)_")
# Such a column is whatever its table is: the key of api_keys, the number of cards.
_BARE = frozenset({"key", "value", "hash", "digest", "number"})
_ACCOUNTS = re.compile("(^|_)(user|account|login|member|admin|customer|employee|staff|auth)$")

_IDENTIFIERS = frozenset("id number num no nr nbr code ref reference key".split())
_PERSONAL = frozenset("card cc credit debit pay payment billing account acct legacy old personal social tax".split())
_OTHER_THINGS = frozenset(
    """imei iccid imsi sim isbn issn ean upc gtin barcode sku serial tracking part model order invoice ticket voucher
    loyalty phone mobile fax tel zip postal time timestamp date at amount total size bytes count""".split()
)

_CREDENTIAL = re.compile(
    r"""\$(2[abxy]?|argon2(id?|d)|scrypt|pbkdf2[\w-]*|apr1|[156yPHS])\$\S{16}
    | (pbkdf2|bcrypt|argon2|scrypt)\w*[$:]\S{16} | \{S?SHA\d*\}\S{16}
    | \s*-----BEGIN[ A-Z]*PRIVATE[ ]KEY
    | ([sr]k_(live|test)|whsec|gh[pousr]|github_pat)_\w{8} | sk-[\w-]{0,40}?[A-Za-z0-9]{20}
    | (glpat|xox[abprs])-[\w-]{16} | A[KS]IA[0-9A-Z]{16}$ | AIza[\w-]{35}$
    | (Bearer[ ])?eyJ[\w-]{8,}\.[\w-]{8,}\.
    | [a-z][\w+]{1,30}://[^\s:/@]*:[^\s/@]+@""",
    re.VERBOSE,
)
_JSON_MEMBER = re.compile(r'"([^"\\]{1,60})"\s*:\s*"([^"]+)"')
# Visa, Mastercard, American Express, Diners Club, JCB, Discover and UnionPay.
_ISSUED = re.compile(r"4\d{12}(\d{3}){0,2}|(5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|(35|6[0245])\d{14,17}")
_SSN = re.compile(r"(?!000|666|9)\d{3}-\d{2}-\d{4}")
# Each starts at a rare character and looks back from there, which lets a search skip most of a text.
_QUOTED_CREDENTIAL = re.compile(
    r"""_((?<=\b[sr]k_)(live|test)_ | (?<=\bwhsec_) | (?<=\bgh[pousr]_) | (?<=\bgithub_)pat_)(?=\w*\d)\w{16}
    | -((?<=\bglpat-) | (?<=\bxox[abprs]-) | (?<=\bsk-)(?=[\w-]{0,40}?[A-Za-z0-9]{20}))(?=[\w-]*\d)[\w-]{16}
    | -----BEGIN[ A-Z]*PRIVATE[ ]KEY-----(\s|\\n)+\S{16}
    | A(?<!\wA)([KS]IA[0-9A-Z]{16} | Iza[\w-]{35})(?![\w-])
    | J(?<=\beyJ)[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16}
    | \$(2[abxy]\$\d\d\$[\w./]{53} | argon2(id?|d)\$v=\d+\$\S{32})""",
    re.VERBOSE,
)
_QUOTED_NUMBER = re.compile(r"\d(?<![\w.-]\d)(\d{3}([ -]?)(\d{4}\2\d{4}\2\d{4}|\d{6}\2\d{5})|\d\d-\d\d-\d{4})(?![\w-])")
# Every shape above has a long number or one of these. They are grouped by a character that is quicker to look for.
_HINTS = {
    **{mark: [mark] for mark in "${"},
    "@": ["://"],
    "_": "k_live k_test whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat".split(),
    "-": "-----BEGIN sk- glpat- xox".split(),
    "I": "AKIA ASIA AIza".split(),
    "J": ["eyJ"],
    "2": ["pbkdf2", "argon2"],
    "y": ["crypt"],
}
# Writes a number's digits and gaps as zeros, and capitals as small letters.
_FOLDED = bytes.maketrans(b"123456789 -" + ascii_uppercase.encode(), b"0" * 11 + ascii_lowercase.encode())
_FOLDED_HINTS = b"0" * SHORTEST_SHAPE, *(word.encode() for word in passwords.WORDS)
_OF_CARDS = re.compile(r"(?i)\b((master|credit|debit)?card|visa|amex|cc|cv[cv]|exp|pa(y|id|yment)|charged?)s?\b")
_OF_IDS = re.compile(r"(?i)\b(ssn|social security)\b")


def _words(name: str) -> list[str]:
    return [word for each in identifier_words(name[-200:]) if (word := each.rstrip("0123456789"))]


@lru_cache(maxsize=8_192)
def _sign(name: str) -> Sign | None:
    spelt = "_".join(_words(name))
    return None if _FLAG.match(spelt) else next((sign for names, sign in _NAMES if names.search(spelt)), None)


def sign_of(key: str, owners: Iterable[str] = ()) -> Sign | None:
    if (sign := _sign(key)) or (bare := key.lower()) not in _BARE:
        return sign
    for owner in ("_".join(_words(each)).removesuffix("s") for each in owners):
        if bare in ("hash", "digest") and _ACCOUNTS.search(owner):
            return Sign("credential", _OPAQUE)
        if sign := _sign(f"{owner}_{bare}") or (_sign(owner) if bare != "number" else None):
            return Sign(sign.kind, sign.shape or _OPAQUE) if bare == "key" else sign
    return None


def names_something_else(key: str) -> bool:
    """An IMEI passes a card's check, and a part number can be spelt as a social security number is."""
    words = _words(key)
    if not _OTHER_THINGS.isdisjoint(words):
        return True
    return len(words) > 1 and words[-1] in _IDENTIFIERS and _PERSONAL.isdisjoint(words)


def is_another_thing(name: str) -> bool:
    """Whether a label or a relation type says that its long numbers are no secrets, as Orders and has_imei do."""
    return any(word in _OTHER_THINGS or word.removesuffix("s") in _OTHER_THINGS for word in _words(name)[-2:])


def may_hold_secret(text: str) -> bool:
    """A quick test of many texts at once. If it fails, none has a secret's shape."""
    hints = (hint for mark, group in _HINTS.items() if mark in text for hint in group)
    folded = text.encode(errors="replace").translate(_FOLDED)
    return any(map(folded.count, _FOLDED_HINTS)) or any(hint in text for hint in hints)


def is_credential(text: str) -> bool:
    """Whether the whole text is one, or is JSON that holds a secret. Bare hex, as a commit's hash is, tells nothing."""
    if text.startswith(("{", "[")) and any(_is_secret_member(*each) for each in _JSON_MEMBER.findall(text)):
        return True
    return _CREDENTIAL.match(text) is not None


def quoted_in(text: str) -> Kind | None:
    """What a longer text gives away: a credential, or a number that it shows to be a card's or a person's."""
    if _QUOTED_CREDENTIAL.search(text) or passwords.is_told_in(text):
        return "credential"
    if not (numbers := [found[0] for found in _QUOTED_NUMBER.finditer(text)]):
        return None
    for card in filter(is_card_number, numbers):
        # In groups, as it is on a card, it needs no word to say so, unless the words before it name another thing.
        if _OF_CARDS.search(text) or not (card.isdigit() or is_another_thing(text.partition(card)[0])):
            return "card number"
    return "government id" if any(map(is_social_security_number, numbers)) and _OF_IDS.search(text) else None


def _is_secret_member(key: str, text: str) -> bool:
    sign = _sign(key)
    return bool((sign and (not sign.shape or sign.shape.fullmatch(text))) or _CREDENTIAL.match(text))


def is_as_long_as_a_card(text: str) -> bool:
    return _CARD_DIGITS.fullmatch(text) is not None


def is_card_number(text: str) -> bool:
    """It has an issuer's prefix and length, and Luhn's check digit. One in ten such numbers has that by chance."""
    if not (is_as_long_as_a_card(text) and _ISSUED.fullmatch(digits := re.sub("[ -]", "", text))):
        return False
    return sum(sum(divmod(int(digit) << place % 2, 10)) for place, digit in enumerate(reversed(digits))) % 10 == 0


def is_social_security_number(text: str) -> bool:
    return _SSN.fullmatch(text) is not None
