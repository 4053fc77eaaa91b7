"""The arrows that a map could draw among some activities, and the cases that each stands for."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from workbench import Variants, conditions, stored
from workbench_discovery.follows import Follows, tally

FOLLOWS, STARTS, ENDS = "{} directly followed by {}", "starts with {}", "ends with {}"
"""Conditions, for quoted activities."""


@stored("workbench_discovery.Path")
@dataclass(frozen=True)
class MapPath:
    """An arrow of the map. None is the start as a source, and the end as a target."""

    source: str | None
    target: str | None
    count: int
    indirect: bool = False
    """Whether it stands for the steps through hidden activities, rather than for the direct ones."""
    seconds: float | None = None
    """The time that a map by time shows on it."""
    total: float | None = None
    """In a map by time, the seconds of all its steps."""
    cases: int | None = None
    condition: str | None = None

    @property
    def is_inner(self) -> bool:
        """Whether it joins two activities."""
        return self.source is not None and self.target is not None


def direct_paths(follows: Follows, shown: Collection[str]) -> list[MapPath]:
    """Return the solid arrows."""
    edges, empty = zip(follows.edges.items(), follows.edge_cases, strict=True), follows.empty_cases
    return [
        *(MapPath(None, name, count, cases=count) for name, count in follows.starts.items() if name in shown),
        *(MapPath(a, b, count, cases=cases) for ((a, b), count), cases in edges if a in shown and b in shown),
        *(MapPath(name, None, count, cases=count) for name, count in follows.ends.items() if name in shown),
        *([MapPath(None, None, empty, cases=empty)] if empty else []),
    ]


def direct_condition(source: str | None, target: str | None, has_open: bool) -> str:
    """Return the condition for the cases of a solid arrow, in a log that may have open ones.

    >>> direct_condition("Cut and bend", "Pack", True), direct_condition("Pack", None, True)
    ('"Cut and bend" directly followed by Pack', 'ends with Pack and finished')
    """
    if target is not None:
        quoted = conditions.quote(target)
        return STARTS.format(quoted) if source is None else FOLLOWS.format(conditions.quote(source), quoted)
    ending = "variant = <>" if source is None else ENDS.format(conditions.quote(source))
    return f"{ending} and finished" if has_open else ending


class Bridges:
    """The steps from the start or a shown activity, through hidden ones only, to a shown activity or the end."""

    def __init__(self, log: Variants, shown: Collection[str]) -> None:
        self.log, self.names = log, [*log.activities, None]
        self.size, rim = len(self.names), len(log.activities)
        steps = np.insert(log.steps, log.offsets, rim)  # One trace's end is the next one's start.
        visible = np.flatnonzero(np.array([name is None or name in shown for name in self.names])[steps])
        source, target = steps[visible[:-1]], steps[visible[1:]]
        variant, is_bridge = np.cumsum(source == rim) - 1, np.diff(visible) > 1
        self.codes, self.variant = (source * self.size + target)[is_bridge], variant[is_bridge]
        self.is_last = target[is_bridge] == rim

    def paths(self) -> list[MapPath]:
        """Return the dashed arrows. Only finished cases lead to the end."""
        paths = []
        for chosen, cases in (
            (~self.is_last, self.log.cases),
            (self.is_last, self.log.cases - self.log.open),
        ):
            found = tally(self.codes[chosen], self.variant[chosen], cases, with_cases=True)
            for code, count, in_cases in zip(*found, strict=True):
                source, target = divmod(code, self.size)
                paths.append(MapPath(self.names[source], self.names[target], count, True, cases=in_cases))
        return paths

    def before_open(self) -> list[str]:
        """Return the shown activities after which open cases have only had hidden ones."""
        sources = self.codes[self.is_last & (self.log.open[self.variant] > 0)] // self.size
        return [name for code in np.unique(sources) if (name := self.names[code]) is not None]

    def condition(self, path: MapPath) -> str:
        """Return the condition for the cases of a dashed arrow."""
        code = self.names.index(path.source) * self.size + self.names.index(path.target)
        variants = np.unique(self.variant[self.codes == code])
        has_open = path.target is None and self.log.open[variants].any()
        return conditions.all_of(self.log.condition(variants), "finished" if has_open else "")
