"""Every detector on every kind of data, beside PyOD. Name parts to run only those: logs, signals, tables, images.

Designs were chosen on one half of each benchmark, which is reported apart from the other.
"""

import sys
import time
import zlib
from functools import cache

import numpy as np
import polars as pl
from measure import heading, public_data, row, seconds
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score

import workbench as wb
from workbench_anomaly import read_images
from workbench_anomaly.detector import detectors
from workbench_anomaly.encoders.images import ImageEncoder

DATA = public_data() / "anomaly"
PARTS = [each for each in sys.argv[1:] if each not in detectors.installed]
DETECTORS = [each for each in sys.argv[1:] if each in detectors.installed] or list(detectors.installed)
SYNTHETIC, REAL = (
    ["gigantic", "huge", "medium", "p2p"],
    ["bpic12", "bpic13_incidents", "bpic20_international", "sepsis"],
)


def timed(work, *data, **options):
    began = time.perf_counter()
    return work(*data, **options), time.perf_counter() - began


def f1(alarms, truth):
    return float(2 * (alarms & truth).sum() / (alarms.sum() + truth.sum()))


def halves(values):
    """The half that designs were chosen on, the other, and all."""
    return float(np.mean(values[::2])), float(np.mean(values[1::2])), float(np.mean(values))


def logs():
    heading(
        "Logs",
        "Detector",
        "Logs",
        "AP, design half",
        "AP, other half",
        "AP",
        "F1 of own alarms",
        "Best F1",
        "Seconds",
    )
    for detector in DETECTORS:
        for title, names in (("synthetic", SYNTHETIC), ("real", REAL)):
            precision, own, best, took = zip(
                *(one_log(names[each], detector) for each in (0, 2, 1, 3)), strict=True
            )
            row(detector, title, *halves(precision), float(np.mean(own)), float(np.mean(best)), sum(took))
    traffic = wb.read_log(public_data() / "logs" / "roadtraffic.xes.gz").to_polars()
    large = wb.read_log(pl.concat([traffic, traffic.with_columns(case=pl.col("case") + "'")]))
    print(f"\n{large!r} with times and attributes: {seconds(lambda: wb.anomalous_cases(large)):.1f} s")


def one_log(name, detector):
    log = wb.read_log(DATA / "logs" / f"{name}.csv.gz")
    labels = pl.read_csv(DATA / "logs" / f"{name}.labels.csv.gz", infer_schema=False).unique("case")
    found, took = timed(wb.anomalous_cases, log, detector=detector)
    scores = found.scores.join(labels, "case")
    truth = (scores["label_case"] == "1").to_numpy()
    precision, recall, _ = precision_recall_curve(truth, scores["score"])
    best = np.max(2 * precision * recall / (precision + recall + 1e-12))
    return average_precision_score(truth, scores["score"]), f1(scores["alarm"].to_numpy(), truth), best, took


def series_of(name):
    table = pl.read_csv(DATA / "sensors" / f"{name}.csv.gz", infer_schema_length=None, try_parse_dates=True)
    for part in sorted(table.partition_by("series"), key=lambda each: each["series"][0]):
        first = {"skab": 400, "nab_real": int(0.15 * part.height)}.get(name) or (
            part["split"] == "train"
        ).sum()
        channels = part.drop("anomaly", "changepoint", "anomaly_point", "split", "series", strict=False)
        yield channels[:first], channels[first:], part["anomaly"][first:].to_numpy() == 1


def windowed_pyod(table, normal):
    """PyOD's KNN on the last ten rows of standardised channels."""
    from pyod.models.knn import KNN

    values = pl.concat([normal, table]).select(pl.selectors.numeric()).to_numpy()
    past = values[: normal.height]
    padded = np.pad((values - past.mean(0)) / np.where(past.std(0), past.std(0), 1), ((9, 0), (0, 0)), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, 10, 0).reshape(len(values), -1)
    model = KNN(contamination=0.01).fit(windows[: normal.height])
    scores = model.decision_function(windows[normal.height :])
    return pl.DataFrame({"score": scores, "alarm": scores > model.threshold_})


def signals():
    pairs = "F1 / false alarms"
    heading(
        "Signals",
        "Detector",
        "Data",
        f"{pairs}, design half",
        f"{pairs}, other half",
        pairs,
        "Mean AUROC",
        "Seconds",
    )
    for name in ("skab", "nab_real", "smap"):
        series = list(series_of(name))
        for detector in (*(DETECTORS if name == "skab" else ["auto"]), "PyOD"):

            def ours(table, normal, detector=detector):
                return wb.anomalous_signals(table, normal, detector=detector).scores

            results = [
                (*timed(windowed_pyod if detector == "PyOD" else ours, table, normal), truth)
                for normal, table, truth in series
            ]
            areas = [roc_auc_score(truth, found["score"]) for found, _, truth in results if truth.any()]
            figures = map(pooled, (results[::2], results[1::2], results))
            row(detector, name, *figures, float(np.mean(areas)), sum(took for _, took, _ in results))


def pooled(results):
    alarms = np.concatenate([found["alarm"] for found, _, _ in results])
    truth = np.concatenate([truth for *_, truth in results])
    return f"{f1(alarms, truth):.3f} / {alarms[~truth].mean():.1%}"


def splits():
    """Each table, split three times: half of the normal rows to learn from, and the others with the anomalies."""
    for path in sorted((DATA / "tables").glob("*.npz")):
        values, truth = (np.load(path)[each] for each in "Xy")
        orders = (np.random.default_rng(seed).permutation(np.flatnonzero(truth == 0)) for seed in range(3))
        chosen = (np.isin(np.arange(len(truth)), order[: len(order) // 2]) for order in orders)
        yield [(values[each], values[~each], truth[~each]) for each in chosen]


def tables():
    from pyod.models import auto_encoder, cblof, knn, pca

    peers = {
        "knn": knn.KNN,
        "pca": pca.PCA,
        "kmeans": lambda: cblof.CBLOF(random_state=0),
        "autoencoder": lambda: auto_encoder.AutoEncoder(verbose=0),
    }

    def ours(detector, normal, table):
        return wb.anomalous_rows(pl.DataFrame(table), pl.DataFrame(normal), detector=detector).scores["score"]

    def theirs(detector, normal, table):
        moves = normal.std(0) > 1e-9  # PyOD's PCA divides by zero otherwise.
        normal, table = (
            (each[:, moves] - normal.mean(0)[moves]) / normal.std(0)[moves] for each in (normal, table)
        )
        return np.nan_to_num(peers[detector]().fit(normal).decision_function(table))

    heading("Tables", "Detector", "AUROC, design half", "AUROC, other half", "AUROC", "Seconds")
    data = list(splits())
    for detector in DETECTORS:
        for title, run in [(detector, ours)] + [(f"PyOD's {detector}", theirs)] * (detector in peers):
            run(detector, *data[0][0][:2])
            results = [
                [(*timed(run, detector, normal, table), truth) for normal, table, truth in each]
                for each in data
            ]
            areas = [np.mean([roc_auc_score(truth, scores) for scores, _, truth in each]) for each in results]
            row(
                title,
                *(f"{area:.4f}" for area in halves(areas)),
                sum(took for each in results for _, took, _ in each) / 3,
            )


def images():
    from PIL import Image

    folder = DATA / "magnetic_tile"
    tiles = read_images(wb.File("tiles", folder))
    manifest = pl.read_csv(folder / "manifest.csv")
    position = {name: at for at, name in enumerate(tiles.names)}

    @cache
    def subset(paths):
        fields = (
            [each[position[path]] for path in paths] for each in (tiles.names, tiles.sizes, tiles.squares)
        )
        return type(tiles)(*fields)

    def mask(path):
        file = folder / path.replace("test/", "ground_truth/").replace(".jpg", "_mask.png")
        return (
            np.asarray(Image.open(file).convert("L").resize((112, 112))) > 127
            if file.exists()
            else np.zeros((112, 112), bool)
        )

    # The backbone takes the same time for every detector, so it runs once and is reported apart.
    encode, encoded = ImageEncoder.encode, {}
    ImageEncoder.encode = lambda self, images: (
        encoded.get(images) or encoded.setdefault(images, encode(self, images))
    )
    good = (manifest["kind"] == "good").to_numpy()
    given, at_random = (
        (manifest["split"] == "train").to_numpy(),
        good & (np.random.default_rng(0).random(len(good)) < 0.8),
    )
    heading(
        "Images",
        "Detector",
        "Split",
        "AUROC, design half",
        "AUROC, other half",
        "AUROC",
        "Pixel AUROC",
        "Seconds",
    )
    for split, learn, names in (("given", given, DETECTORS), ("random", at_random, ["auto"])):
        normal, test = manifest.filter(learn), manifest.filter(~learn)
        data, truth = (subset(tuple(test["path"])), subset(tuple(normal["path"]))), ~good[~learn]
        design = np.array([zlib.crc32(each.encode()) % 2 == 0 for each in test["group"]])
        masks = np.array([mask(each) for each in test["path"]])
        first = seconds(lambda data=data: wb.anomalous_images(*data, detector="pca"))
        for detector in names:
            found, took = timed(wb.anomalous_images, *data, detector=detector)
            scores = found.scores["score"].to_numpy()
            heat = np.array(
                [Image.fromarray(each).resize((112, 112), Image.Resampling.BILINEAR) for each in found.heat]
            )
            areas = (roc_auc_score(truth[each], scores[each]) for each in (design, ~design, slice(None)))
            row(detector, split, *areas, roc_auc_score(masks.ravel(), heat.ravel()), took)
        row("backbone with pca", split, "", "", "", "", first)


for part in (logs, signals, tables, images):
    if part.__name__ in PARTS or not PARTS:
        part()
