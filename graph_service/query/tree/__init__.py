"""A checked query: small frozen values that the reference evaluator runs and that stores compile.

Checking settles all that could differ between stores. Every variable has a name of its own, such as "v1". Both sides
of a comparison are of one kind. Grouping is explicit, and whatever orders the rows is a column.
"""

from graph_service.query.tree.layers import *  # noqa: F403
from graph_service.query.tree.parts import *  # noqa: F403
from graph_service.query.tree.walking import *  # noqa: F403
