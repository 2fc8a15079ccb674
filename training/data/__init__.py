"""The reader's training questions: one converter for each source."""
