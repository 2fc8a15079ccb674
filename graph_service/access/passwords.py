"""Finds a password that a text tells, as in "my password is hunter2", and none in "my password is wrong"."""

import re

# In small letters. A text that tells a password has one of them, unless that is in a URL.
WORDS = "passw", "passc", "passp", "pw", "密码"

_IN_URL = re.compile(r"://[^\s:/@]{0,64}:([^\s/@]{1,128})@")
_TOLD = re.compile(
    r"""(?P<verb>(?:chang|set|updat)[a-z]{0,4}[ ](?:[a-z']{1,12}[ ]){0,2})?
    (?:pass(?:word|wd|code|phrase) | (?<![a-z])pwd? | 密码)
    (?: (?P<assigned>=)
      | ["']?[ ]?[:=：是为][:：]?[ ]?
      | (?:[ ](?:for|on)(?:[ ]\S{1,40}){1,2}?)?[ ](?:is|was)(?:[ ]now|[ ]still)?:?[ ]
      | (?:[ ]is|[ ]was|[ ]has[ ]been)?[ ](?:changed|reset|set|updated)[ ]to:?[ ]
      | (?(verb)[ ]to:?[ ]|(?!)) )
    (?P<quote>["'`“])? (?=(?P<word>[!-~]{4,64}))""",
    re.VERBOSE | re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"""[a-z_-]{0,12}(pass(word|wd|phrase)?|pwd?)([_-]?here)? | secret | x+ | [*.]+
    | %s | \$[a-z_]+ | (\$?\{|[<\[]|%\().*
    | none | null | true | false | string | hidden | redacted | required | invalid | incorrect | expired | strong""",
    re.VERBOSE | re.IGNORECASE,
)
# These have digits, and say how a password is kept, how long or old it is or where to turn, or are code.
_ABOUT_ONE = re.compile(
    r"""(sha|md|aes|rsa|argon|pbkdf|base|utf|wpa|iso|rfc)-?\d{1,5}(id|[id])?(-.*)?
    | [\d+-]+(char|digit|letter|word|bit|byte|min|hour|day|week|month|year|factor|step|fa\b).*
    | (https?:/)?/.* | \S+@\S+\.[a-z]{2,} | \d{4}-\d\d-\d\dT.* | (?:[a-z_][\w.]*\(|[a-z_.]+\[|\(|&\#).*""",
    re.VERBOSE | re.IGNORECASE,
)
# No word of a language: it has letters with a digit or with a symbol among them, or is a long number.
_MADE_UP = re.compile(r"(?=.{6})((?=.*[a-z])(.*\d|.*[a-z][@#$%^*]+[a-z])|\d+$)", re.IGNORECASE)
_IN_QUOTES = re.compile(r"""([^"'`]{6,})["'`]""")
_IN_SETTINGS = re.compile(r"\w+(?=[;&]|$)")


def is_told_in(text: str) -> bool:
    if "@" in text and not all(map(_PLACEHOLDER.fullmatch, _IN_URL.findall(text))):
        return True
    small = text.lower()
    return ("pass" in small or "pw" in small or "密码" in small) and any(map(_is_password, _TOLD.finditer(text)))


def _is_password(told: re.Match[str]) -> bool:
    """Any word is one in quotes, or as in user=ada;password=sesame. Elsewhere, it has to look like one."""
    quoted = _IN_QUOTES.match(told["word"]) if told["quote"] else None
    assigned = _IN_SETTINGS.match(told["word"]) if told["assigned"] else None
    word = quoted[1] if quoted else assigned[0] if assigned else told["word"].rstrip(".,;:!?)\"'`")
    if _PLACEHOLDER.fullmatch(word) or _ABOUT_ONE.fullmatch(word):
        return False
    return bool(quoted or assigned or _MADE_UP.match(word))
