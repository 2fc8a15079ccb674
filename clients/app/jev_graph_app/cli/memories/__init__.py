"""The commands for an agent's memory."""
