"""Predictions for running cases, learned from the prefixes of finished ones."""
