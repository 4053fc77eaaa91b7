"""Every analyser that takes a table or a log answers or raises InputError, however odd a valid input is.

With WORKBENCH_THOROUGH=1 there are many more inputs, and every method, model and sampler is tried.
"""

import json
import os
import traceback
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from random import Random

import polars as pl
import pytest

import workbench as wb
from workbench.plugin import stored_results
from workbench.plugin.analyser import analysers, data_types
from workbench.plugin.signature import Among, choices_of

THOROUGH = bool(os.environ.get("WORKBENCH_THOROUGH"))
ROUNDS, ANSWERS = (200, 100) if THOROUGH else (5, 5)
"""Each analyser gets at least so many inputs, and more until it has given so many answers."""
MONDAY = datetime(2024, 3, 25, 8)
INFINITY = float("inf")

KINDS = {
    "integer": (pl.Int64, lambda random, row: random.randrange(-50, 50)),
    "counter": (pl.Int64, lambda random, row: row),
    "zero or one": (pl.Int64, lambda random, row: random.randrange(2)),
    "small": (pl.Int8, lambda random, row: random.choice([-128, 127, 0, 5])),
    "unsigned": (pl.UInt8, lambda random, row: random.randrange(256)),
    "huge integer": (pl.Int64, lambda random, row: random.choice([-1, 1]) * (2**63 - 1 - row)),
    "huge unsigned": (pl.UInt64, lambda random, row: 2**64 - 1 - random.randrange(3)),
    "float": (pl.Float64, lambda random, row: random.gauss(0, 1)),
    "single": (pl.Float32, lambda random, row: random.choice([0.1, 0.2, 3e38])),
    "whole float": (pl.Float64, lambda random, row: float(random.randrange(3))),
    "not finite": (pl.Float64, lambda random, row: random.choice([row, row, INFINITY, -INFINITY, float("nan")])),
    "all NaN": (pl.Float64, lambda random, row: float("nan")),
    "huge float": (pl.Float64, lambda random, row: random.uniform(-1, 1) * 1.7e308),
    "one huge float": (pl.Float64, lambda random, row: 1.7e308 if row == 7 else random.random()),
    "tiny float": (pl.Float64, lambda random, row: random.random() * 1e-310),
    "constant": (pl.Int64, lambda random, row: 7),
    "decimal": (pl.Decimal(12, 2), lambda random, row: Decimal(random.randrange(9999)) / 100),
    "boolean": (pl.Boolean, lambda random, row: random.random() < 0.4),
    "text": (pl.String, lambda random, row: random.choice(["good", "good", "bad"])),
    "odd text": (pl.String, lambda random, row: random.choice(["", " ", "<b>&", "[/x]", "a\nb", "漢", "*"])),
    "constant text": (pl.String, lambda random, row: "same"),
    "free text": (pl.String, lambda random, row: f"remark {row}"),
    "numbers as text": (pl.String, lambda random, row: str(random.randrange(99))),
    "numbers and a word": (pl.String, lambda random, row: "ERR" if row == 3 else f"{row}.5"),
    "categorical": (pl.Categorical, lambda random, row: random.choice("xyz")),
    "enum": (pl.Enum(["low", "high", "unused"]), lambda random, row: random.choice(["low", "high"])),
    "duration": (pl.Duration("ms"), lambda random, row: timedelta(seconds=random.randrange(-9, 9999))),
    "two durations": (pl.Duration("ns"), lambda random, row: timedelta(hours=random.randrange(2))),
    "time": (pl.Time, lambda random, row: time(random.randrange(3))),
    "date": (pl.Date, lambda random, row: date(2024, 1, 1 + random.randrange(3))),
    "moment": (pl.Datetime("ns"), lambda random, row: MONDAY + timedelta(minutes=row)),
    "zoned": (pl.Datetime("ms", "Asia/Kolkata"), lambda random, row: MONDAY + timedelta(days=row // 2)),
    "list": (pl.List(pl.Int64), lambda random, row: [1] * random.randrange(3)),
    "struct": (pl.Struct({"x": pl.Int64}), lambda random, row: {"x": random.randrange(2)}),
    "binary": (pl.Binary, lambda random, row: random.choice([b"a", b"\xff"])),
    "null": (pl.Null, lambda random, row: None),
}  # fmt: skip
GAPS = {
    "none": lambda random, row, rows: False,
    "some": lambda random, row, rows: random.random() < 0.2,
    "first": lambda random, row, rows: row == 0,
    "last": lambda random, row, rows: row == rows - 1,
    "all but one": lambda random, row, rows: row != 1,
    "all": lambda random, row, rows: True,
}
NAMES = [
    *("count", "len", "index", "row", "score", "alarm", "why", "value", "values", "time", "series", "label"),
    *("level", "id", "group", "column", "prediction", "probability", "synthetic", "hour", "literal", "end"),
    *("duration", "name", "rank", "0", "1", "case:x", "", " ", "*", "^a.*$", "a.b[0]", "<i>"),
    *("events so far", "prediction (given)", "synthetic (given)"),
]
ACTIVITIES = [["a", "b", "c", "d"], ["a"], ["case", "count", "^a.*$", "*", "<b>", "▶", "0", "start", "a,b"]]

SLOW = {"mlp", "autoencoder", "simplenet", "bagging", "random-forest", "adaboost"}
QUICK = {"compare_samplers": {"folds": 2}}


def odd_column(random, name, rows):
    dtype, cell = KINDS[random.choice(list(KINDS))]
    is_gap = GAPS[random.choice(["none", "none", "some", "some", *GAPS])]
    cells = [None if is_gap(random, row, rows) else cell(random, row) for row in range(rows)]
    return pl.Series(cells, dtype=dtype).alias(name)


def with_odd_columns(random, columns, rows):
    for number in range(random.choice([0, 1, 1, 2, 4])):
        name = random.choice(NAMES) if random.random() < 0.3 else f"odd {number}"
        columns[name] = odd_column(random, name, rows)
    return pl.DataFrame(columns)


def odd_table(random):
    """Most tables have enough rows and ordinary columns to get past the first refusals."""
    rows = random.choice([0, 1, 2, 10, 21, *[60] * 9])
    columns = {"anomaly": pl.Series([int(random.random() < 0.35) for _ in range(rows)], dtype=pl.Int64)}
    if random.random() < 0.15:
        columns["anomaly"] = odd_column(random, "anomaly", rows)
    if random.random() < 0.6:
        columns["size"] = pl.Series([random.gauss(0, 1) for _ in range(rows)], dtype=pl.Float64)
    return with_odd_columns(random, columns, rows)


def odd_log(random):
    activities, longest = random.choice([ACTIVITIES[0], *ACTIVITIES]), random.choice([1, 5, 5, 5, 5])
    pause = random.choice([0, 1e-6, 60, 9_999, 9_999, 9_999_999])
    rows = []
    for case in range(random.choice([0, 1, 2, 11, *[45] * 8])):
        moment, is_anomaly = MONDAY + timedelta(seconds=case * pause), random.random() < 0.3
        for _ in range(random.randint(1, longest)):
            start = moment + timedelta(seconds=random.random() * pause)
            moment = start + timedelta(seconds=random.random() * pause)
            resource = random.choice(["Ann", "Bob", "count"])
            rows.append((f"c{case}", random.choice(activities), moment, start, resource, int(is_anomaly)))
    schema = dict.fromkeys(["case", "activity", "timestamp", "start", "resource", "anomaly"], pl.String)
    schema |= {"timestamp": pl.Datetime("us"), "start": pl.Datetime("us"), "anomaly": pl.Int64}
    columns = pl.DataFrame(rows, schema, orient="row").to_dict()
    zone = random.choice([None, None, "America/St_Johns"])
    for name in ("timestamp", "start", "resource"):
        if zone and name != "resource":
            columns[name] = columns[name].dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
        is_gap = GAPS[random.choice([*["none"] * 12, *GAPS])]
        columns[name].scatter([row for row in range(len(rows)) if is_gap(random, row, len(rows))], None)
    for name in random.choice([[], [], [], ["start"], ["start", "resource"], ["start", "timestamp"]]):
        del columns[name]
    return with_odd_columns(random, columns, len(rows))


def changed(random, table):
    """Return new data for a model: fewer rows, or a column that is gone or has another type or other gaps."""
    columns = table.head(random.choice([0, 1, 2, *[table.height] * 5])).to_dict()
    name = random.choice([name for name in columns if name not in ("case", "activity")])
    if random.random() < 0.1:
        del columns[name]
    else:
        columns[name] = odd_column(random, name, len(columns[name]))
    return pl.DataFrame(columns)


def as_given(random, table):
    """Return the table as a user might hold it."""
    form = random.choice(["polars", "polars", "pandas", "nullable", "object", "csv"])
    if form == "polars" or not table.width:
        return table
    import pandas

    cells = {column.name: pandas.Series(column.to_list(), dtype=object) for column in table}
    if form == "object":
        return pandas.DataFrame(cells)
    if form == "csv":
        return wb.File("odd.csv", pandas.DataFrame(cells).to_csv(index=False).encode())
    return table.to_pandas(use_pyarrow_extension_array=False) if form == "pandas" else nullable(table)


def nullable(table):
    import pandas

    dtypes = {pl.Int64: "Int64", pl.Int8: "Int8", pl.UInt8: "UInt8", pl.Float64: "Float64"}
    dtypes |= {pl.Boolean: "boolean", pl.String: "string"}
    frame = table.to_pandas(use_pyarrow_extension_array=True)
    for column in table:
        if column.dtype in dtypes:
            frame[column.name] = pandas.array(column.to_list(), dtypes[column.dtype])
    return frame


def with_empty_cases(random, log):
    if random.random() < 0.8:
        return log
    log = wb.read_log(log)
    cases = pl.concat([log.cases, pl.DataFrame({"case": ["empty", "void"]})], how="diagonal_relaxed")
    return wb.EventLog(cases, log.events, timezone=log.timezone)


def odd_options(random, name, table):
    """Return the required options, a random choice for each that has choices, and now and then a column."""
    options = dict(QUICK.get(name, {}))
    for option in analysers[name].signature.options:
        choices = choices_of(option.annotation)
        if choices == Among("columns"):
            if option.required or random.random() < 0.12:
                usual = option.required and random.random() < 0.5
                options[option.name] = "anomaly" if usual else random.choice(table.columns)
        elif isinstance(choices, list) and choices:
            if option.name in ("model", "detector", "only") or random.random() < 0.3:
                chosen = random.choice([choice for choice in choices if THOROUGH or choice not in SLOW])
                options[option.name] = chosen
        elif option.annotation is bool:
            options[option.name] = random.random() < 0.5
    if name == "predict_outcome":
        attribute, activity = random.choice(table.columns), random.choice([*table["activity"], "a"])
        outcomes = {"reaches": activity, "longer_than": "3h", "outcome": f"{attribute} = 1"}
        options.update([random.choice(list(outcomes.items()))])
    if name == "check_rules":
        options["rules"] = random.choice(["duration < 3h", "events > 2"])
    if name == "compare_cases":
        options["where"] = "position <= 3"
    if name == "filter" and random.random() < 0.5:
        options["where"] = f"{random.choice(table.columns)} {random.choice(['= 1', '> 0', '!= good'])}"
    return options


def takes(parameter, *types):
    return any(wanted in types for wanted in data_types(parameter))


def takes_log(parameter):
    return takes(parameter, wb.EventLog, wb.Variants)


TRAINERS = {"predict": ["train"], "predict_cases": ["predict_outcome", "predict_remaining_time"]}


def results(name, seed):
    """Yield what an analyser gives for one odd input, and then for new data where it takes any."""
    random = Random(f"{name} {seed}")
    first = random.choice(TRAINERS.get(name, [name]))
    parameter, *others = analysers[first].signature.data
    is_log = takes_log(parameter) and (not takes(parameter, pl.DataFrame) or random.random() < 0.3)
    table = odd_log(random) if is_log else odd_table(random)

    def given(value):
        if not isinstance(value, pl.DataFrame):
            return value
        return with_empty_cases(random, as_given(random, value)) if is_log else as_given(random, value)

    run, data, options = analysers[first].run, given(table), odd_options(random, first, table)
    nets = {
        other.name: wb.inductive(random.choice([data, "[<a,b,c>, <a,c,b,d>]"]))
        for other in others
        if takes(other, wb.PetriNet)
    }
    yield (result := run(data, **nets, **options))
    calls = []
    if name in TRAINERS:
        calls += [([result, table], {}), ([result, changed(random, table)], {})]
    for other in others:
        if hasattr(result, "detector") and takes(other, type(result.detector)):
            calls.append(
                ([changed(random, table)], {other.name: stored_results.decode(wb.encode(result.detector))})
            )
        if takes_log(other) or takes(other, pl.DataFrame):
            calls.append(([changed(random, table)], {other.name: table, **options}))
            calls.append(([table], {other.name: changed(random, table), **options}))
    for positional, named in calls:
        with suppress(wb.InputError):
            yield analysers[name].run(*map(given, positional), **{key: given(named[key]) for key in named})


def show_and_store(result, with_pictures=True):
    content = json.dumps(result.to_dict(), allow_nan=False)
    for table in (getattr(result, name, None) for name in ("scores", "running")):
        assert table is None or all(column.is_finite().all() for column in table.select(pl.col(pl.Float64)))
    assert str(result)
    if with_pictures:
        assert result._repr_html_()
    assert json.dumps(stored_results.decode(wb.encode(result)).to_dict()) == content


ANALYSERS = [
    name
    for name, analyser in analysers.installed.items()
    if any(takes_log(parameter) or takes(parameter, pl.DataFrame) for parameter in analyser.signature.data)
]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ANALYSERS)
def test_an_odd_input_gets_an_answer_or_a_refusal(name):
    crashes, answers = {}, 0
    for seed in range(20 * ROUNDS):
        if seed >= ROUNDS and answers >= ANSWERS:
            break
        try:
            for result in results(name, seed):
                show_and_store(result, with_pictures=THOROUGH or not answers)
                answers += 1
        except wb.InputError:
            continue
        except (Exception, pl.exceptions.PanicException):
            crashes[seed] = traceback.format_exc(-6)
    assert not crashes, "\n".join(f"Seed {seed}: {trace}" for seed, trace in crashes.items())
    assert answers >= ANSWERS, "Nearly every input was refused."
