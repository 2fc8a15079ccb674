"""The stages that make the reader's weights. Each resumes from what it left in the work folder."""
