"""A round's decision: what a decider is given, what it returns, and a person's edit of it."""
