"""The ways that cases take."""

from workbench import Variants, analyser


@analyser
def variants(log: Variants) -> Variants:
    """List the distinct sequences of activities, the most frequent first.

    Args:
        log: An event log.

    >>> list(variants("[<a,c>, <a,b>^2]").items())
    [(('a', 'b'), 2), (('a', 'c'), 1)]
    """
    return log
