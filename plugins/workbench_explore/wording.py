"""Counts as they stand in a sentence."""


def counted(count: int, noun: str) -> str:
    """Return a count with its noun.

    >>> counted(1, "open case"), counted(1200, "event")
    ('1 open case', '1,200 events')
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
