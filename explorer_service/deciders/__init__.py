"""The built-in deciders: each a scorer, paired with the shared assembly and its own thresholds."""
