"""Samplers beside imbalanced-learn, and models on public data. Name parts to run only those: speed, tables, cases."""

import sys
import time

import polars as pl
from measure import heading, median_seconds, public_data, public_log, row, seconds

import workbench as wb
from workbench_learning import samplers

LEAKING = "TWF", "HDF", "PWF", "OSF", "RNF"


def speed():
    from imblearn import over_sampling, under_sampling
    from sklearn.datasets import make_classification

    rows, labels = make_classification(
        200_000, 20, n_informative=10, weights=[0.98], flip_y=0, random_state=0
    )
    peers = {
        "random-under": under_sampling.RandomUnderSampler,
        "random-over": over_sampling.RandomOverSampler,
        "smote": over_sampling.SMOTE,
        "borderline-smote": over_sampling.BorderlineSMOTE,
        "adasyn": over_sampling.ADASYN,
        "tomek": under_sampling.TomekLinks,
        "one-sided": under_sampling.OneSidedSelection,
        "condensed": under_sampling.CondensedNearestNeighbour,
    }
    heading(
        "Samplers",
        "Sampler",
        "Rows",
        "imbalanced-learn, s",
        "fit_resample, s",
        "Times as fast",
        "resample, s",
    )
    for name, peer in peers.items():
        for count in (10_000, 200_000) if name == "condensed" else (200_000,):
            part = rows[:count], labels[:count]
            table = pl.DataFrame(part[0]).with_columns(target=part[1])
            ours = median_seconds(lambda name=name, part=part: samplers[name].fit_resample(*part), 3)
            whole = median_seconds(
                lambda name=name, table=table: wb.resample(table, target="target", sampler=name), 3
            )
            if name == "condensed" and count > 10_000:
                row(name, count, "not run", ours, "", whole)
            else:
                rounds = 1 if name in ("tomek", "one-sided", "condensed") else 3
                theirs = median_seconds(lambda peer=peer, part=part: peer().fit_resample(*part), rounds)
                row(name, count, theirs, ours, theirs / ours, whole)


def tables():
    def table(name):
        return wb.read_table(public_data() / "tables" / f"{name}.csv.gz")

    def report(title, score, data, **options):
        began = time.perf_counter()
        found = wb.train(data, folds=5, **options)
        row(title, score, found.metrics[score], found.baseline[score], time.perf_counter() - began)

    heading("Five folds", "Table", "Score", "Model", "Baseline", "Seconds")
    report("mammography", "average_precision", table("mammography"), target="target")
    report("ai4i2020", "average_precision", table("ai4i2020"), target="Machine failure", ignore=LEAKING)
    report(
        "concrete, by mix", "rmse", table("concrete"), target="strength", group=table("concrete").columns[:7]
    )
    for name in ("yeast4", "abalone19", "secom"):
        report(name, "average_precision", table(name), target="target")
    for name, options in (
        ("mammography", {"target": "target"}),
        ("ai4i2020", {"target": "Machine failure", "ignore": LEAKING}),
    ):
        heading(
            f"Samplers on {name}",
            "Sampler",
            "Average precision",
            "Brier",
            "Brier / none's",
            "Strength",
            "Seconds",
        )
        found = wb.compare_samplers(table(name), **options).samplers
        for each in found.iter_rows(named=True):
            scores = each["average_precision"], each["brier"], each["brier"] / found["brier"][0]
            row(each["sampler"], *scores, each["strength"] or "", each["seconds"])


def cases():
    def report(title, score, analyser, log, **options):
        found = []
        took = seconds(lambda: found.append(analyser(log, **options)))
        row(
            title, score, found[0].metrics[score], found[0].baseline[score], found[0].rows["test cases"], took
        )

    heading("Cases", "Question", "Score", "Model", "Baseline", "Test cases", "Seconds")
    for name in ("helpdesk", "bpic2012", "sepsis"):
        log = wb.read_log(public_log(f"{name}.xes.gz"), lifecycle="keep")
        long = wb.read_log(log.to_polars().filter(pl.len().over("case") >= 3), lifecycle="keep")
        for shortest in (1, 2):
            title = f"Remaining days in {name}, from event {shortest}"
            report(title, "mae", wb.predict_remaining_time, long, ends=long.activities, shortest=shortest)
    sepsis = wb.read_log(public_log("sepsis.xes.gz"), lifecycle="keep")
    releases = [each for each in sepsis.activities if each.startswith("Release")]
    report(
        "Admission IC in sepsis", "roc_auc", wb.predict_outcome, sepsis, reaches="Admission IC", ends=releases
    )
    report(
        "A rejected piece in production",
        "roc_auc",
        wb.predict_outcome,
        public_log("production.xlsx"),
        outcome="Qty Rejected > 0",
    )


for part in (speed, tables, cases):
    if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
        part()
