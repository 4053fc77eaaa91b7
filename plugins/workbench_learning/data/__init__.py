"""From a table to what a model learns from: features, a target, and splits."""
