"""Random names and values, and the ways in which questions write them."""

import random
from datetime import date, timedelta
from typing import TypeAlias

from training.data.domains.files import listed

Datum: TypeAlias = str | int | float | bool | date

_FIRST_NAMES = """Aiko Amara Anders Bea Carlos Chen Dara Diego Elena Emeka Fatima Felix Grace Hana Ian
Ines Jack Jonas Kofi Laura Leila Liam Maria Mateo Mei Nadia Noah Olga Omar Paul Priya Rosa Ruth Sam Sara
Tariq Tom Uma Victor Wendy Yusuf Zoe""".split()
_LAST_NAMES = """Abbott Adeyemi Baker Brandt Castillo Cohen Dubois Duncan Evans Fischer Garcia Gupta Hale
Hughes Ito Jensen Kaplan Kim Kowalski Lopez Mendes Moreau Murphy Nakamura Novak Olsen Patel Price Quinn
Reyes Rossi Silva Stone Tanaka Turner Varga Walsh Weber Young Zhang""".split()
_CITIES = listed("""Accra, Austin, Bergen, Bristol, Cairo, Cape Town, Chicago, Denver, Dublin, Geneva, Hanoi,
Kyoto, Leeds, Lima, Lyon, Madrid, Milan, Mumbai, Nairobi, New York, Oslo, Perth, Prague, Quito, San Diego,
Seoul, Toronto, Vienna""")
_COUNTRIES = listed("""Argentina, Australia, Brazil, Canada, Chile, Denmark, Egypt, France, Germany, Ghana,
India, Italy, Japan, Kenya, Mexico, New Zealand, Norway, Peru, Poland, South Africa, Spain, Sweden, Turkey,
United Kingdom, United States""")
_STREETS = "Street Road Lane Avenue Close Drive Way".split()
_CODES = ("AA-###", "A####", "##-#####", "AA## AAA", "###-##-####", "A#", "#####", "AAA", "AA#-A##")
_PHONES = ("+## ## ### ####", "###-###-####", "(###) ###-####", "0#### ######")
_STORED_DATES = ("%Y-%m-%d", "%Y-%m-%d", "%d/%m/%Y")
_SPOKEN_DATES = ("{0:%B} {0.day}, {0:%Y}", "{0.day} {0:%B %Y}", "{0:%Y-%m-%d}", "{0:%b} {0.day} {0:%Y}")
_SPOKEN_NUMBERS = "zero one two three four five six seven eight nine ten".split()
_POOL = 8


class Source:
    """The values of one property, or the names of one kind."""

    def __init__(self, written: str, chance: random.Random) -> None:
        self._written, self._chance = written, chance
        self._code, self._phone = chance.choice(_CODES), chance.choice(_PHONES)
        self._date_format = chance.choice(_STORED_DATES)
        self._first_day = date(chance.randint(1995, 2022), 1, 1)
        pools = {"city": _CITIES, "country": _COUNTRIES, "first_name": _FIRST_NAMES, "last_name": _LAST_NAMES}
        self.choices = listed(written) if "," in written else []
        if written in pools:
            self.choices = chance.sample(pools[written], _POOL * (1 + written.endswith("name")))

    def draw(self) -> Datum:
        chance = self._chance
        first, last = chance.choice(_FIRST_NAMES), chance.choice(_LAST_NAMES)
        if self.choices:
            return chance.choice(self.choices)
        if ".." in self._written:
            low, high = self._written.split("..")
            return (
                round(chance.uniform(float(low), float(high)), 1)
                if "." in low + high
                else chance.randint(int(low), int(high))
            )
        return {
            "person": f"{first} {last}",
            "email": f"{first[0]}{last}{chance.randint(1, 99)}@{chance.choice(_LAST_NAMES)}.example".lower(),
            "phone": self._filled(self._phone),
            "address": f"{chance.randint(1, 240)} {last} {chance.choice(_STREETS)}",
            "date": self._first_day + timedelta(chance.randint(0, 1200)),
            "time": f"{chance.randint(0, 23):02}:{chance.randint(0, 59):02}",
            "bool": chance.random() < 0.4,
        }.get(self._written, self._filled(self._code))  # type: ignore[return-value]

    def _filled(self, pattern: str) -> str:
        marks = {"A": "BCDFGHJKLMNPRSTVWXZ", "#": "123456789"}
        return "".join(self._chance.choice(marks.get(mark, mark)) for mark in pattern)

    def stored(self, value: Datum) -> str | int | float | bool:
        return value.strftime(self._date_format) if isinstance(value, date) else value

    def spoken(self, value: Datum, part: str = "") -> str:
        if not isinstance(value, date):
            return spoken_number(value, self._chance) if isinstance(value, int) else str(value)
        if part:
            return f"{value:%Y}" if part == "year" else self._chance.choice((f"{value:%B %Y}", f"{value:%B}"))
        return (
            str(self.stored(value)) if self._chance.random() < 0.4 else self._chance.choice(_SPOKEN_DATES).format(value)
        )


def spoken_number(number: int, chance: random.Random) -> str:
    if 1 < number < len(_SPOKEN_NUMBERS) and chance.random() < 0.4:
        return _SPOKEN_NUMBERS[number]
    return f"{number:,}" if number >= 10_000 and chance.random() < 0.5 else str(number)


def invented_word(chance: random.Random) -> str:
    syllables = (chance.choice("bdfghklmnprstvw") + chance.choice("aeiou") + chance.choice("lnrs  ") for _ in range(2))
    return "".join(syllables).replace(" ", "").title() + chance.choice(("", "ton", "by", "ford", "ski"))
