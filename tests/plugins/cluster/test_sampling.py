"""Each partition reads its columns as a reader of the whole table would, and their notes add up."""

import random
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from distributed import Client
from polars.testing import assert_frame_equal

import workbench as wb


@pytest.fixture(scope="module")
def client():
    options = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with Client(
        processes=False, n_workers=2, threads_per_worker=1, set_as_default=False, **options
    ) as client:
        yield client


# What nearly all rows hold, and what one alone does.
ODD_COLUMNS = {
    "amount": ("1.250", "12,5"),
    "tariff": ("7310.10", "A7"),
    "zip": ("1000", "0042"),
    "count": ("3", "2.75"),
    "flag": ("true", "perhaps"),
    "due": ("01/02/2024", "13/02/2024"),
    "rare": (None, "5"),
    "resource": (None, "Ann"),
    "case:size": ("big", "small"),
    "phase": ("complete", "start"),
}


def random_table(chance):
    zone, rows = ZoneInfo("Europe/Berlin"), []
    spell = chance.choice([datetime.isoformat, "{:%d/%m/%Y %H:%M}".format, "{:%Y-%m-%d %H:%M:%S}".format])
    odd = chance.sample(list(ODD_COLUMNS), 6)
    for case in range(200):
        for _ in range(chance.randint(2, 4)):
            at = datetime(2024, 1, 1, tzinfo=zone) + timedelta(
                days=chance.randrange(12), hours=chance.randrange(2)
            )
            name = chance.choice([f"{case}", f"{case}.0", f" {case}"])
            rows.append({"case": name, "activity": chance.choice(["a", "b", "b "]), "time": spell(at)})
            rows[-1] |= {column: ODD_COLUMNS[column][0] for column in odd}
    for column in odd:
        chance.choice(rows)[column] = ODD_COLUMNS[column][1]
    chance.choice(rows)["time"] = spell(datetime(2024, 7, 24, tzinfo=zone))
    chance.choice(rows)[chance.choice(["case", "activity", "time"])] = None
    chance.choice(rows)["case"] = chance.choice(["7.5", "7"])
    rows += chance.sample(rows, 20)
    chance.shuffle(rows)
    return pl.DataFrame(rows, dict.fromkeys(rows[0], pl.String))


@pytest.mark.parametrize(
    "seed", [*range(5), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(5, 20))]
)
def test_a_log_on_dask_equals_the_same_log_in_memory(client, tmp_path, seed):
    chance = random.Random(seed)
    for number, part in enumerate(random_table(chance).iter_slices(150)):
        if chance.random() < 0.2:
            part.write_parquet(tmp_path / f"{number}.parquet")
        else:
            part.select(chance.sample(part.columns, part.width)).write_csv(
                tmp_path / f"{number}.csv", separator=";"
            )
    whole = wb.read_log(tmp_path, bad_rows="skip")
    parted = wb.read_log(tmp_path, bad_rows="skip", scheduler=client)
    assert len(parted.map(lambda part: None)) > 2
    collected = parted.collect()
    assert_frame_equal(collected.to_polars(), whole.to_polars(), check_column_order=False)
    assert (collected.cases.columns, collected.timezone) == (whole.cases.columns, whole.timezone)
    assert wb.summary(parted).timeline.equals(wb.summary(whole).timeline)


def case_of_faults(case):
    """Return the rows that two exports have of a case, with one of each thing that the notes count."""
    repeated = f"{case},a,2024-10-20 09:00,2024-10-20 10:00,1"
    first = [
        repeated,
        f"{case},b,2024-10-21 09:00,,1",
        f"{case},c,2024-10-22 09:00,2024-10-22 10:00,1",
        f"{case},d,2024-10-23 09:00,2024-10-23 08:00,1",
        f"{case},e,2024-10-24 09:00,1970-01-01 00:00,1",
        f"{case},f,2024-10-27 02:30,2024-10-27 04:00,1",
    ]
    ended, changed = (
        f"{case},b,2024-10-21 09:00,2024-10-21 10:00,1",
        f"{case},c,2024-10-22 09:00,2024-10-22 10:00,2",
    )
    return first, [repeated, ended, changed]


def test_the_counts_in_the_partitions_notes_are_added_up(client, tmp_path):
    for number, rows in enumerate(zip(*map(case_of_faults, range(120)), strict=True)):
        lines = ["case,activity,start,end,cost", *(row for of_case in rows for row in of_case)]
        (tmp_path / f"{number}.csv").write_text("\n".join(lines))
    parted = wb.read_log(tmp_path, timezone="Europe/Berlin", scheduler=client)
    assert len(parted.map(lambda part: None)) > 2
    assert parted.notes == wb.read_log(tmp_path, timezone="Europe/Berlin").notes
    assert [note.split()[0] for note in parted.notes[3:]] == ["120", "120", "120", "120", "240", "120"]


def test_a_skipped_line_and_a_night_shift_are_counted_once(client, tmp_path):
    rows = [f"{case},Weld,2024-03-01,22:00,06:00" for case in range(1_200)]
    (tmp_path / "1.csv").write_text("\n".join(["case,activity,date,start time,end time", "7,Cut", *rows]))
    parted = wb.read_log(tmp_path, bad_rows="skip", scheduler=client)
    assert len(parted.map(lambda part: None)) > 2
    assert parted.notes == wb.read_log(tmp_path, bad_rows="skip").notes
    assert parted.notes[1].startswith("1 bad row(s) were skipped")
    assert parted.notes[-1].startswith("1,200 event(s) end at an earlier time of day")
