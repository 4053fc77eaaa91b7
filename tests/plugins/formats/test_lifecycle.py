from datetime import UTC, datetime, timedelta

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb

rows = st.lists(
    st.tuples(
        st.sampled_from("12"), st.sampled_from("ab"), st.sampled_from(["start", "COMPLETE", "schedule", None])
    ),
    min_size=1,
    max_size=25,
)


def minute(number):
    return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=number)


def frame(rows):
    schema = {
        "case": pl.String,
        "activity": pl.String,
        "lifecycle": pl.String,
        "time": pl.Datetime("us", "UTC"),
    }
    return pl.DataFrame([(*row, minute(number)) for number, row in enumerate(rows)], schema, orient="row")


def by_queue(rows):
    """Pair the rows as the definition says, one by one."""
    pairing = {"start", "COMPLETE"} <= {transition for *_, transition in rows}
    events, open_starts = [], {}
    for number, (case, activity, transition) in enumerate(rows):
        queue = open_starts.setdefault((case, activity), [])
        if pairing and transition == "COMPLETE" and queue:
            event = queue.pop(0)
            event["start"], event["timestamp"] = event["timestamp"], minute(number)
        elif not (pairing and transition == "schedule"):
            events.append({"case": case, "activity": activity, "timestamp": minute(number), "start": None})
            if transition == "start":
                queue.append(events[-1])
    return sorted(events, key=lambda event: event["case"])


@settings(max_examples=300)
@given(rows)
def test_starts_and_completions_pair_first_in_first_out(rows):
    events = wb.read_log(frame(rows)).to_polars().drop("lifecycle").sort("case", maintain_order=True)
    assert [{"start": None} | event for event in events.to_dicts()] == by_queue(rows)


def test_what_is_set_aside_is_counted_and_keep_keeps_it():
    rows = frame([("1", "a", "schedule"), ("1", "a", "start"), ("1", "a", "complete")])
    assert "set aside (1 schedule)" in wb.summary(rows).notes[-1]
    assert wb.read_log(rows, lifecycle="keep").events.height == 3


def test_a_pair_keeps_what_only_its_start_knew():
    rows = frame([("1", "a", "start"), ("1", "a", "complete")]).with_columns(
        resource=pl.Series(["Ada", None])
    )
    assert wb.read_log(rows).events["resource"].to_list() == ["Ada"]
