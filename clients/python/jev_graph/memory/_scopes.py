"""What a walk from given nodes may see of the graph."""

from jev_graph._model import Step
from jev_graph._shared.wire import step_message
from jev_graph.memory import _schema as schema
from jev_graph.memory._entry import checked
from jev_graph.v1.model_pb2 import Scope

_TO_CLAIMANT = schema.HAS_CLAIM.backward, schema.HAS_PREDICATE.backward, schema.HAS_DOMAIN.backward


def _scope(labels: tuple[str, ...], node_id: str = "", *steps: Step) -> Scope:
    return Scope(labels=labels, steps=map(step_message, steps), node_id=node_id)


def _drawn_from(node_id: str, link: Step) -> list[Scope]:
    """The memories so linked, and what was drawn from them. A topic's name can give a memory away."""
    return [
        _scope((schema.MEMORY,), node_id, link),
        _scope((schema.CLAIM,), node_id, schema.EVIDENCED_BY.forward, link),
        _scope(schema.SUBJECTS, node_id, schema.ABOUT.backward, schema.EVIDENCED_BY.forward, link),
    ]


def recall_scopes(owner: str | None, scene: str | None) -> list[Scope]:
    # A scene leads to nearly every memory, and owners may share a conversation as they may a text.
    hidden = (schema.SCENE,) if owner is None else (schema.SCENE, schema.CONVERSATION)
    scopes = [_scope(tuple(label for label in schema.LABELS if label not in hidden))]
    if owner is not None:
        character = schema.node_id(schema.CHARACTER, checked("the owner", owner))
        scopes += [
            *_drawn_from(character, schema.OWNS_MEMORY.backward),
            _scope((schema.CHARACTER,), character),
            _scope((schema.CLAIM,), character, *_TO_CLAIMANT),
            _scope(schema.SUBJECTS, character, schema.ABOUT.backward, *_TO_CLAIMANT),
            _scope((schema.DOMAIN,), character, schema.HAS_DOMAIN.backward),
            _scope((schema.PREDICATE,), character, schema.HAS_PREDICATE.backward, schema.HAS_DOMAIN.backward),
            _scope((schema.USER, schema.AGENT), character, schema.ACTOR.forward),
        ]
    if scene is not None:
        scopes += _drawn_from(schema.node_id(schema.SCENE, checked("the scene", scene)), schema.IN_SCENE.forward)
    return scopes
