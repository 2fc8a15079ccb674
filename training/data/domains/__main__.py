"""Checks domains' files, and prints each line that is wrong."""

import sys
from pathlib import Path

from training.data.domains.files import DomainError, read_domain
from training.data.domains.meanings import parse_meaning
from training.data.domains.phrases import read_phrases


def faults(path: Path) -> list[str]:
    try:
        domain = read_domain(path)
        if (phrases := path.parent.with_name("phrases") / path.name).exists():
            read_phrases(phrases, domain)
    except DomainError as error:
        return [str(error)]
    found = []
    for question, meaning in domain.questions:
        try:
            parse_meaning(question, meaning, domain)
        except DomainError as error:
            found.append(f"{path.name}: {error}: {question} | {meaning}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults(Path(name))) or None)
