"""Follow-up questions: what they refer to in the last reading, and what they then ask."""
