"""Makes what files hold fit to be asked: ids that keep things apart, and edges that say what they mean."""
