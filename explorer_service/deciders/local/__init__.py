"""The `local` and `rules` deciders: they line a question's words up with a path's steps."""
