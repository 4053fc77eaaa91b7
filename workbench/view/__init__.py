"""The blocks that a result is shown as, and their renderers."""
