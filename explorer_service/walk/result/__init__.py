"""From a finished walk to its answers, their proofs and the subgraph."""
