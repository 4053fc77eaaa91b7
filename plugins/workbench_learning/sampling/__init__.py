"""The samplers, and the analysers that show what they do."""
