"""Drops `once_per` where nothing can repeat, since a plain aggregate is much less work."""

from dataclasses import replace

from graph_service.query import tree
from graph_service.query.profile import Profile
from graph_service.query.tree import Aggregate, Element, Link, Match, Part, Select


def without_needless_once(select: Select, profile: Profile) -> Select:
    local = tree.declared(select.match)
    grouped = {key.variable for key in select.keys or () if isinstance(key, Element)}

    def plain(part: Part) -> Part:
        if isinstance(part, Aggregate) and part.once_per and part.once_per.variable in local:
            once = _tells_the_match(part.once_per.variable, grouped, select.match, profile)
            return replace(part, once_per=None) if once else part
        return part

    return tree.rewritten(select, plain) if any(each.once_per for each in tree.aggregates_of(select)) else select


def _tells_the_match(variable: str, grouped: set[str], match: Match, profile: Profile) -> bool:
    """Whether no two matches of a group have the same node or edge for the variable."""
    known = {variable, *grouped, *tree.free_variables(match), *(n.name for n in match.nodes if len(n.ids) == 1)}
    known -= {link.end for link in match.links if link.optional} - {variable, *grouped}
    # What is missing tells nothing of where its step began.
    present, waiting = {variable}, list(match.links)

    def is_told(link: Link) -> bool:
        if link.repeat or len(link.steps) != 1:
            return False
        (step,), sure = link.steps, present if link.optional else known
        if link.edge in sure or (link.end in sure and profile.leads_to_one(step.reverse())):
            present.update([link.start] if link.optional else [])
            return True
        return link.start in known and profile.leads_to_one(step)

    while told := next(filter(is_told, waiting), None):
        known.update((told.start, told.end, told.edge))
        waiting.remove(told)
    single = all(tree.has_one_row(source.query) for source in match.sources)
    return single and not waiting and known.issuperset(node.name for node in match.nodes)
