"""What is asked about a reading, of a person, an agent or a decider, and what their choices pin."""
