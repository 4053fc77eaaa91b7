from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from sample_logs import traces_of

WORDS = ["start", "start", "COMPLETE", "schedule", "withdraw", "ate_abort", "suspend", "resume", None]
rows = st.lists(st.tuples(st.sampled_from("12"), st.sampled_from("ab"), st.sampled_from(WORDS)), max_size=30)


def minute(number):
    return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=number)


def frame(rows):
    schema = dict.fromkeys(["case", "activity", "lifecycle"], pl.String) | {"time": pl.Datetime("us", "UTC")}
    return pl.DataFrame([(*row, minute(number)) for number, row in enumerate(rows)], schema, orient="row")


def one_by_one(rows):
    """Follow each instance through its states. Return each event's case, activity, first row and minutes of work."""
    events, running, waiting, latest = [], {}, {}, {}
    for number, (case, activity, word) in enumerate(rows):
        queue = running.setdefault((case, activity), [])
        if word == "start" and latest.get((case, activity)) == "suspend":
            word = "resume"
        if word not in ("schedule", None):
            latest[case, activity] = word
        if word in ("schedule", "start", "withdraw"):
            was_waiting = waiting.get((case, activity), 0)
            waiting[case, activity] = max(0, was_waiting + (1 if word == "schedule" else -1))
            if word == "withdraw" and was_waiting:
                continue
        if word in ("start", None) or (word == "COMPLETE" and not queue):
            events.append({"key": (case, activity, minute(number)), "since": number, "work": 0})
            if word == "start":
                queue.append(events[-1])
        elif word != "schedule" and queue:
            event = queue[0] if word in ("suspend", "resume") else queue.pop(0)
            if word == "resume":
                event["since"] = number if event["since"] is None else event["since"]
            elif event["since"] is not None:
                event["work"], event["since"] = event["work"] + number - event["since"], None
    return sorted((*event["key"], event["work"]) for event in events)


@settings(max_examples=300)
@given(rows)
def test_rows_become_the_events_that_following_each_instance_gives(rows):
    rows = [("0", "a", "start"), ("0", "a", "COMPLETE"), *rows]
    log = wb.read_log(frame(rows))
    minutes = (pl.col("timestamp") - pl.col("start")).dt.total_minutes().sum()
    work = log.stretches().group_by("(event)", maintain_order=True).agg(minutes).to_series(1)
    events = log.to_polars().select("case", "activity", pl.coalesce("start", "timestamp"), work=work)
    assert sorted(events.rows()) == one_by_one(rows)


def test_what_is_set_aside_is_counted_and_keep_keeps_it():
    rows = frame([("1", "a", "schedule"), ("1", "a", "start"), ("1", "a", "complete")])
    assert "set aside (1 schedule)" in wb.summary(rows).notes[-1]
    assert wb.read_log(rows, lifecycle="keep").events.height == 3


def test_a_pair_keeps_what_only_its_start_knew():
    rows = frame([("1", "a", "start"), ("1", "a", "complete")]).with_columns(
        resource=pl.Series(["Ada", None])
    )
    assert wb.read_log(rows).events["resource"].to_list() == ["Ada"]


def xes(*events):
    """Each event is its activity, transition, minute, resource and instance."""

    def event(activity, transition, at, resource=None, instance=None):
        keys = "concept:name", "lifecycle:transition", "org:resource", "concept:instance"
        texts = zip(keys, (activity, transition, resource, instance), strict=True)
        attributes = "".join(f'<string key="{key}" value="{value}"/>' for key, value in texts if value)
        return f'<event>{attributes}<date key="time:timestamp" value="{minute(at).isoformat()}"/></event>'

    return f"<log><trace>{''.join(event(*row) for row in events)}</trace></log>"


def work_by_resource(log):
    return dict(wb.resources(log).resources["resource", "work"].rows())


@pytest.mark.parametrize("ending", ["ate_abort", "pi_abort", "withdraw", "cancelled"])
def test_an_aborted_call_does_not_pair_with_a_later_completion(ending):
    log = xes(
        ("Call", "start", 0), ("Call", ending, 5), ("Call", "start", 14_400), ("Call", "complete", 14_410)
    )
    assert wb.timeline(log).events["worked"].to_list() == [300, 600]


SUSPENDED = xes(
    ("Check", "start", 0, "Ann"),
    ("Check", "suspend", 5, "Ann"),
    ("Check", "resume", 14_400, "Bob"),
    ("Check", "complete", 14_410, "Bob"),
)


@pytest.mark.parametrize("suffix", [None, "xes", "csv", "xlsx", "parquet"])
def test_a_suspension_is_waiting_and_neither_work_nor_rework(suffix, tmp_path):
    log = wb.read_log(SUSPENDED)
    if suffix:
        log = wb.read_log(log.save(tmp_path / f"log.{suffix}"))
    assert traces_of(log) == [("1", ["Check"])]
    assert work_by_resource(log) == {"Ann": 300, "Bob": 600}
    assert wb.handovers(log).handovers["source", "target", "count"].rows() == [("Ann", "Bob", 1)]
    assert wb.dfg(log, by="total").working["total"].to_list() == [900]
    slow = wb.bottlenecks(log)
    assert (slow.working, slow.waiting, slow.rework.height) == (900, 14_395 * 60, 0)


def test_instances_that_overlap_are_told_apart():
    log = xes(
        ("Review", "start", 0, "Ann", "1"),
        ("Review", "start", 10, "Bob", "2"),
        ("Review", "complete", 20, "Bob", "2"),
        ("Review", "complete", 480, "Ann", "1"),
    )
    assert work_by_resource(log) == {"Ann": 28_800, "Bob": 600}


def test_what_is_only_scheduled_is_no_event_and_the_schedule_begins_the_queue():
    rows = [
        ("A", "schedule", 0),
        ("A", "assign", 5),
        ("A", "complete", 60),
        ("B", "schedule", 61),
        ("B", "withdraw", 65),
    ]
    log = wb.read_log(xes(*rows))
    assert log.events["activity", "timestamp", "lifecycle:queued"].rows() == [("A", minute(60), minute(0))]


@pytest.mark.parametrize(
    ("heading", "words"),
    [
        ("lifecycle_id", "start complete"),
        ("Phase", "Started Completed"),
        ("Status", "BEGIN END"),
        ("구분", "시작 완료"),
    ],
)
def test_a_column_of_lifecycle_words_is_the_transition_whatever_its_name(heading, words):
    rows = frame([("1", activity, word) for activity in ("Soak", "Press") for word in words.split()])
    log = wb.read_log(rows.rename({"lifecycle": heading, "activity": "activity_id"}))
    assert traces_of(log) == [("1", ["Soak", "Press"])]


def test_a_status_that_is_the_only_activity_or_each_rows_own_is_no_transition():
    rows = frame([("1", "a", "Started"), ("1", "a", "Completed")]).rename({"lifecycle": "Status"})
    assert traces_of(wb.read_log(rows.drop("activity"))) == [("1", ["Started", "Completed"])]
    own = rows.with_columns(Status=pl.Series(["Completed", "Scheduled"]))
    assert wb.read_log(own).events.height == 2


def test_work_is_its_own_resources_where_no_instance_tells():
    rows = [("start", 0, "Ann"), ("start", 10, "Bob"), ("complete", 20, "Bob"), ("complete", 180, "Ann")]
    assert work_by_resource(xes(*(("A", *row) for row in rows))) == {"Ann": 10_800, "Bob": 600}
    assert work_by_resource(xes(("A", "start", 0, "Ann"), ("A", "pi_abort", 80, "Bob"))) == {"Ann": 4_800}
    assert wb.filter(SUSPENDED, where="resource = Ann").cases.height == 1


def test_a_start_after_a_suspension_resumes():
    log = xes(("A", "start", 0), ("A", "suspend", 10), ("A", "start", 300), ("A", "complete", 320))
    assert wb.dfg(log, by="total").working["count", "total"].rows() == [(1, 1_800)]
    assert wb.timeline(log).view()[0].items["Events"] == 1
