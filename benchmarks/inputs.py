"""Write the files that races.py names, at three scales, into a folder."""

import gzip
import json
import sys
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
from measure import public_data, public_log

import workbench as wb

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from make_tables import castings, pump

folder = Path(sys.argv[1])
names = {
    "case": "case:concept:name",
    "activity": "concept:name",
    "timestamp": "time:timestamp",
    "resource": "org:resource",
}
log = wb.read_log(public_log("purchasing.csv.gz")).to_polars()
tiles = sorted((public_data() / "anomaly/magnetic_tile/train/good").iterdir())
for n, program in ((1, "afiro"), (10, "ship12l"), (100, "maros-r7")):
    copies = pl.concat(log.with_columns(case=pl.col("case") + f"-{each}") for each in range(n))
    copies.select(*names, "start").rename(names).write_csv(folder / f"log{n}.csv", datetime_format="%F %T")
    if n < 100:  # r4pm reads no CSV.
        wb.read_log(copies).save(folder / f"log{n}.xes")
    pl.DataFrame(castings(np.random.default_rng(0), 1500 * n)).write_csv(folder / f"castings{n}.csv")
    pl.concat(pl.DataFrame(pump(np.random.default_rng(each))).drop("time") for each in range(n)).write_csv(
        folder / f"pump{n}.csv"
    )
    (folder / f"program{n}.mps").write_bytes(
        gzip.decompress((public_data() / f"lp/netlib/{program}.mps.gz").read_bytes())
    )
    products = {
        f"p{each}": {"price": 9 + each % 7, "max_demand": [20 + each * week % 9 for week in range(12)]}
        for each in range(10 * n)
    }
    usage = {name: {f"r{at % 5}": 1 + at % 3} for at, name in enumerate(products)}
    (folder / f"plan{n}.json").write_text(
        json.dumps(
            {
                "products": products,
                "usage": usage,
                "resources": {f"r{each}": {"capacity": 80 * n} for each in range(5)},
            }
        )
    )
    events = [
        {
            "id": f"e{each}",
            "type": "ab"[each % 2],
            "time": "2025-01-01T00:00:00Z",
            "relationships": [{"objectId": f"o{each // 2}", "qualifier": ""}],
        }
        for each in range(1000 * n)
    ]
    objects = [{"id": f"o{each}", "type": "order"} for each in range(500 * n)]
    (folder / f"objects{n}.json").write_text(
        json.dumps({"objectTypes": [], "eventTypes": [], "objects": objects, "events": events})
    )
    with zipfile.ZipFile(folder / f"tiles{n}.zip", "w") as archive:
        for each in tiles[: max(10, 2 * n)]:
            archive.write(each, each.name)
(folder / "tiny.lp").write_text("max 3x + 2y; x + y <= 80; 2x + y <= 100")
wb.inductive(folder / "log1.csv").save(folder / "model.pnml")
wb.train(folder / "castings1.csv", target="verdict").save(folder / "castings.model")
wb.predict_remaining_time(folder / "log1.csv").save(folder / "days.model")
