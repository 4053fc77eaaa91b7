"""Logs whose truth is known, since they are generated."""

import random
from datetime import timedelta

import polars as pl

import workbench as wb
from sample_logs import MONDAY

HOUR, DAY = 3_600, 86_400


def at(hours):
    return MONDAY + timedelta(hours=hours)


def log_of(rows, **options):
    """Return a log from rows of a case, an activity, its start and end in hours after MONDAY, and a resource."""
    timed = [(str(case), activity, at(start), at(end), who) for case, activity, start, end, who in rows]
    frame = pl.DataFrame(timed, ["case", "activity", "start", "end", "resource"], orient="row")
    return wb.read_log(frame, **options)


def log_of_traces(traces):
    """Return a log of finished cases in which each activity takes an hour, and the next begins an hour later."""
    log = log_of(
        (case, activity, case + 2 * step, case + 2 * step + 1, "Ann")
        for case, trace in enumerate(traces)
        for step, activity in enumerate(trace)
    )
    return log.ended_by(log.activities)


def workdays(weeks):
    """Return the hour at which each day from Monday to Friday begins."""
    return [24 * day for day in range(7 * weeks) if day % 7 < 5]


def office(weeks=6, seed=0):
    """Return rows in which Ann has a task of 10 to 20 minutes in each hour of Mon-Fri 9-17, four to a case."""
    chance, hours = random.Random(seed), [day + hour for day in workdays(weeks) for hour in range(9, 17)]
    starts = [hour + chance.randrange(40) / 60 for hour in hours]
    return [
        (task // 4, "abcd"[task % 4], start, start + chance.randint(10, 20) / 60, "Ann")
        for task, start in enumerate(starts)
    ]


def cases_where(log, condition):
    return set(wb.filter(log, where=condition).cases["case"])
