"""What type checkers must accept and, on the lines marked as wrong, reject. It is not run."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

import workbench as wb

log: wb.EventLog = wb.read_log("orders.csv", case="Order", day_first=True)
by_path: wb.DirectlyFollowsGraph = wb.dfg(Path("orders.csv"), by="median", holidays=[date(2025, 1, 1)])
by_frame: wb.Summary = wb.summary(pl.DataFrame({"case": [1], "activity": ["a"]}))
median: float | None = wb.durations(wb.filter(log, having="Rework", without=["Scrap"])).median
wb.align(log, "model.pnml").save("cases.csv")
rate: float | None = wb.explain(log, outcome=pl.col("Rejected").sum() > 0).rate
wb.plan({"products": []}, time_limit=3)

wb.dgf(log)  # Wrong.
wb.dfg(log, pahts=1)  # Wrong.
wb.dfg(log, paths="most")  # Wrong.
wb.dfg(log, by="medain")  # Wrong.
wb.read_log("orders.csv", cas="Order")  # Wrong.
print(wb.durations(log).medain)  # Wrong.


@dataclass(frozen=True)
class LongCases(wb.Result):
    cases: int


@wb.analyser
def long_cases(log: wb.Variants, *, events: int = 5) -> LongCases:
    return LongCases(sum(cases for trace, cases in log.items() if len(trace) >= events))


count: int = long_cases("orders.csv", events=3).cases + long_cases(log=log.variants).cases
long_cases(log, evnts=3)  # Wrong.
print(long_cases(log).cses)  # Wrong.
