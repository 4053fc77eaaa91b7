"""What each analyser is timed on, and the script of its fastest peer. A file's name may hold {n}, its scale."""

from typing import NamedTuple


class Race(NamedTuple):
    data: dict
    options: dict = {}  # noqa: RUF012
    peer: str = ""
    script: str = ""
    """It finds the files under their parameters' names."""


LOG, NET, TABLE = {"log": "log{n}.csv"}, {"net": "model.pnml"}, {"table": "castings{n}.csv"}
PROGRAM, TINY, PLAN = {"program": "program{n}.mps"}, {"program": "tiny.lp"}, {"plan": "plan{n}.json"}
VERDICT = {"target": "verdict"}

_FRAME = "import pandas, pm4py; frame = pm4py.format_dataframe(pandas.read_csv(log)); "
_NET = "import pm4py; model = pm4py.read_pnml(net); "
_ROWS = (
    "import pandas; rows = pandas.read_csv(table).drop(columns='serial'); "
    "y = rows.pop('verdict'); x = pandas.get_dummies(rows, dtype=float); "
)


def pm4py(call, data=LOG, **options):
    return Race(data, options, "pm4py", _FRAME * ("log" in data) + _NET * ("net" in data) + f"pm4py.{call}")


def learned(peer, script, **options):
    return Race(TABLE, options, peer, _ROWS + script)


RACES = {
    "summary": pm4py("get_variants(frame); frame['concept:name'].value_counts()"),
    "variants": pm4py("get_variants(frame)"),
    "dfg": pm4py("discover_dfg(frame)"),
    "footprint": pm4py("discover_footprints(frame)"),
    "alpha": pm4py("discover_petri_net_alpha(frame)"),
    "inductive": pm4py("discover_process_tree_inductive(frame, noise_threshold=0.2)"),
    "discover": Race(LOG),
    "heuristics": pm4py("discover_petri_net_heuristics(frame)"),
    "alpha_plus": pm4py("discover_petri_net_alpha_plus(frame)"),
    "ilp": pm4py("discover_petri_net_ilp(frame)"),
    "flatten": Race(
        {"log": "objects{n}.json"},
        {"object_type": "order"},
        "pm4py",
        "import pm4py; pm4py.ocel_flattening(pm4py.read_ocel2_json(log), 'order')",
    ),
    "filter": pm4py("filter_case_performance(frame, 864000, 1e9)", min_duration="10d"),
    "bottlenecks": pm4py("discover_performance_dfg(frame)"),
    "durations": pm4py("get_all_case_durations(frame)"),
    "handovers": pm4py("discover_handover_of_work_network(frame)"),
    **dict.fromkeys(["resources", "in_progress", "timeline", "dotted_chart", "report"], Race(LOG)),
    "case_table": Race(LOG),
    "breakdown": Race(LOG, {"by": "resource"}),
    "check_rules": pm4py(
        "filter_eventually_follows_relation(frame, [('Send Invoice', 'Pay Invoice')])",
        rules="Send Invoice followed by Pay Invoice",
    ),
    "compare_cases": Race(
        LOG,
        {"where": "has Pay Invoice"},
        "pm4py",
        _FRAME
        + "\nfor side in (True, False): pm4py.discover_performance_dfg(pm4py.filter_event_attribute_values("
        "frame, 'concept:name', ['Pay Invoice'], level='case', retain=side))",
    ),
    **dict.fromkeys(["explain", "drift"], Race(LOG)),
    "align": Race(
        LOG | NET,
        {},
        "r4pm",
        "import r4pm; b = r4pm.bindings; read = r4pm.import_item('EventLog', log.replace('.csv', '.xes')); "
        "b.align_variants(r4pm.petri_net.import_pnml(net), b.log_to_activity_projection(read))",
    ),
    "replay": pm4py("fitness_token_based_replay(frame, *model)", LOG | NET),
    "precision": pm4py("precision_token_based_replay(frame, *model)", LOG | NET),
    "compare_footprints": pm4py("conformance_diagnostics_footprints(frame, *model)", LOG | NET),
    "soundness": pm4py("check_soundness(*model)", NET),
    "playout": pm4py("play_out(*model)", NET),
    **dict.fromkeys(["draw_net", "play"], Race(NET)),
    "solve": Race(
        PROGRAM,
        {},
        "PuLP",
        "import pulp; pulp.LpProblem.fromMPS(program)[1].solve(pulp.PULP_CBC_CMD(msg=False))",
    ),
    **dict.fromkeys(["sensitivity", "compare_solvers", "show_program"], Race(PROGRAM)),
    **dict.fromkeys(["tableau", "graphical"], Race(TINY)),
    **dict.fromkeys(["plan", "plan_figures"], Race(PLAN)),
    "what_if": Race(PLAN, {"change": ["demand +10%"]}),
    "plan_from_log": Race(LOG),
    "plan_template": Race({}),
    "anomalous_cases": Race(LOG),
    "anomalous_rows": learned("PyOD", "from pyod.models.knn import KNN; KNN().fit((x - x.mean()) / x.std())"),
    "anomalous_signals": Race({"table": "pump{n}.csv"}),
    "anomalous_images": Race({"folder": "tiles{n}.zip"}),
    "compare_detectors": Race({"data": "pump{n}.csv"}, {"only": ["pca", "knn", "padim"]}),
    "resample": learned(
        "imbalanced-learn", "from imblearn.over_sampling import SMOTE; SMOTE().fit_resample(x, y)", **VERDICT
    ),
    "train": learned(
        "scikit-learn",
        "from sklearn.ensemble import HistGradientBoostingClassifier as Trees; "
        "from sklearn.model_selection import GridSearchCV; "
        "GridSearchCV(Trees(learning_rate=0.05), {'max_iter': [50, 150, 450]}, cv=4).fit(x, y)",
        **VERDICT,
    ),
    "predict": Race({"model": "castings.model"} | TABLE),
    "select_features": learned(
        "scikit-learn",
        "from sklearn.feature_selection import SequentialFeatureSelector as Search; "
        "from sklearn.linear_model import LogisticRegression; "
        "Search(LogisticRegression(), cv=4).fit((x - x.mean()) / x.std(), y)",
        **VERDICT,
    ),
    "compare_samplers": Race(TABLE, VERDICT | {"model": "logistic", "only": ["smote", "tomek"]}),
    "predict_outcome": Race(LOG, {"longer_than": "30d"}),
    "predict_remaining_time": Race(LOG),
    "predict_cases": Race({"model": "days.model", "running": "log{n}.csv"}),
}
