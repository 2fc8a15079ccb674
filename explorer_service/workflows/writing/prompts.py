"""The prompts of the two stages of generation."""

import re
from collections.abc import Mapping

SPLIT = """\
Turn the procedure below into a workflow. A workflow is a graph of nodes. One node is active at a time. It is a chat \
model that sees the conversation, the global instruction and its own instruction, and nothing else of the procedure.

The procedure, in numbered passages:

{passages}

Functions that nodes can be given later:
{tools}

Knowledge that nodes can be given later:
{memories}

Reply with one JSON object and nothing else, in this form:

{
  "global_passages": [1, "4-6"],
  "global_instruction": "",
  "entry_point": "NAME",
  "nodes": [
    {
      "name": "NAME",
      "type": "sop",
      "duty": "What the node is for, in one sentence.",
      "passages": [2, "7-9"],
      "instruction": "",
      "routes": {"OTHER_NAME": "When to go there.", "user": "When to wait for the user.", "end": "When all is done."}
    }
  ]
}

- Passages are copied in by their numbers, so do not repeat their text. Give every passage to a node, or to \
global_passages if it holds everywhere. Use the instruction fields only for what must be added.
- A "sop" node carries out one self-contained part of the procedure. A "connect" node only finds out which part applies.
- Names are short and unique, like refund_order. These are reserved, and no node may have one: {reserved}.
- A route leads to a node, to "user" or to "end". After "user", the same node goes on with the user's answer, so every \
node that may ask the user something needs that route.
- Each condition is one literal statement about the conversation, and the conditions of a node do not overlap.
- Every node must be reachable from the entry point, and have a way to "end".
- Write in the language of the procedure.
"""

COMPLETE = """\
A workflow is a graph of nodes, each a chat model that carries out one part of a procedure. Equip this node:

{node}

All nodes are told:
{global_instruction}

The nodes of the workflow:
{nodes}

Functions:
{tools}

Knowledge:
{memories}

Reply with one JSON object and nothing else, in this form:

{"tools": ["NAME"], "memories": ["NAME"], "routes": {}}

- "tools" names every function that the node may need, and "memories" all the knowledge. Use only names listed above. \
Either list may be empty.
- "routes" holds only routes that the node lacks, as target: condition. A target is a node, "user" or "end".
"""

DESCRIBE = """\
This is one part of a procedure for an assistant:

{text}

Functions:
{tools}

Knowledge:
{memories}

Reply with one JSON object. "duty" says what the assistant does in this part, in one short sentence. "tools" lists the \
functions that this part needs, and "memories" the knowledge. Leave a list empty if the part needs none of them.
"""


def filled(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that other braces, and a placeholder inside a value, stay as they are."""
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), template)


def listed(descriptions: Mapping[str, str]) -> str:
    lines = (f"- {name}: {' '.join(text.split())}".removesuffix(": ") for name, text in descriptions.items())
    return "\n".join(lines) or "(none)"
