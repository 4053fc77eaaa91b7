from collections import Counter

import polars as pl
from hypothesis import given

import workbench as wb
from sample_logs import random_logs, variants_of


@given(random_logs)
def test_a_logs_variants_are_its_counted_traces(traces):
    log = wb.read_log("[" + ", ".join(f"<{','.join(trace)}>" for trace in traces) + "]")
    assert list(log.variants.items()) == Counter(traces).most_common()


@given(random_logs, random_logs)
def test_variants_add_by_activity_name(first, second):
    assert dict((variants_of(first) + variants_of(second)).items()) == Counter(first + second)


def test_more_activities_than_a_byte_holds_stay_apart():
    names = [f"{number:03}" for number in range(300)]
    log = wb.read_log(pl.DataFrame({"case": names, "activity": names}))
    assert [trace for trace, _ in log.variants.items()] == [(name,) for name in names]
