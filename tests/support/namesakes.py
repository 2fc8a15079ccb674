"""A graph in which two people share a name, so that any reader has a doubt about it."""

from jev_graph import Node
from tests.support.graphs import write_graph

QUESTION = "What is the salary of Kim Berg?"
SALARIES = {"Oslo": 51_000, "Porto\x1b[2J": 38_000}
_OTHERS = ("Ann Holt", "Bo Ekwall", "Cy Nandan", "Di Abara", "Ed Sorley", "Flo Marsh")


def write_namesakes(folder):
    people = [("Kim Berg", city, salary) for city, salary in SALARIES.items()]
    people += [(name, "Leeds", 40_000 + number) for number, name in enumerate(_OTHERS)]
    nodes = [
        Node(f"e{number}", ("Employee",), name, properties={"city": city, "salary": salary})
        for number, (name, city, salary) in enumerate(people)
    ]
    return write_graph(folder / "staff.json", nodes)


def option_for(city, doubts):
    """The id of one of them, from doubts as JSON."""
    return next(option["id"] for doubt in doubts for option in doubt["options"] if city in option["text"])
