"""Words, numbers, units and periods as people write them, in English and Chinese."""
