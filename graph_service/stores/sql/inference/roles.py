"""Columns that are named after the part that a row plays, such as manager_id, and not after its table."""

from graph_service.stores.sql.inference.names import Name, singular


def _words(text: str) -> frozenset[str]:
    return frozenset(map(singular, text.split()))


_STAFF = _words("employee emp staff worker personnel agent")
_TEACHERS = _words("faculty teacher professor instructor lecturer")
_PEOPLE = _words("user person member")
_PLACES = _words("airport station city location place port stop warehouse address node")
_SIDES = _words("team club player")
_SUPERIORS = _words("manager mgr supervisor boss reportsto reportto")
# For each kind of role, the kinds of table that can play it, the likeliest first.
_PLAYED_BY = [
    (_SUPERIORS | _words("rep representative salesperson salesman clerk head lead"), [_STAFF, _PEOPLE]),
    (_words("advisor adviser tutor instructor teacher lecturer"), [_TEACHERS, _STAFF, _PEOPLE]),
    (
        _words("by owner author creator assignee assignedto reporter reviewer approver sender recipient receiver"),
        [_PEOPLE | _STAFF],
    ),
    (_words("follower followee followed friend"), [_PEOPLE]),
    (_words("origin destination dest source target src dst from to"), [_PLACES]),
    (_words("home away winner loser"), [_SIDES]),
]
_SAME_TABLE = _words("parent predecessor successor previous prev next replyto inreplyto duplicateof")
_RELATIVES = _words("mother father spouse mentor")
_ROLES = _SAME_TABLE.union(_RELATIVES, *(roles for roles, _ in _PLAYED_BY))


def _spellings(name: Name) -> set[str]:
    # In ship_to and valid_from, the last word alone does not say what kind of thing it is.
    return {"".join(name.stem)} | set(name.stem[-1:]) - {"to", "from"}


def is_role(name: Name) -> bool:
    return not name.is_measure and not _ROLES.isdisjoint(_spellings(name))


def role_rank(name: Name, child: tuple[str, ...], parent: tuple[str, ...]) -> int:
    """0 if the table `parent` cannot play the role that a column of `child` names. Otherwise, more is likelier."""
    spellings = _spellings(name)
    if child == parent:
        holds_people = parent[-1] in _STAFF | _TEACHERS | _PEOPLE
        if spellings & _SAME_TABLE or spellings & _RELATIVES or (holds_people and spellings & _SUPERIORS):
            return len(_PLAYED_BY)
    for roles, kinds in _PLAYED_BY:
        if spellings & roles:
            return next((len(kinds) - place for place, kind in enumerate(kinds) if parent[-1] in kind), 0)
    return 0
