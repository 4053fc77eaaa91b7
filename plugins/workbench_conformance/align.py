"""Optimal alignments: the fewest events to drop and activities to add for each trace to be a run of the model."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

import workbench as wb
from workbench import conditions
from workbench_conformance.alignments import Alignments
from workbench_conformance.groups import Groups
from workbench_conformance.preparing import TIME_LIMIT, note_on_open, plain_net, prepare, refuse_without_end
from workbench_conformance.soundness import unboundedness

if TYPE_CHECKING:
    from workbench_conformance.kernels.searcher import Searcher

KINDS = pl.Enum(["synchronous", "log", "model", "silent"])
SYNCHRONOUS, LOG, MODEL, SILENT = range(4)


@wb.analyser
def align(
    log: wb.EventLog | wb.Variants, net: wb.PetriNet, *, time_limit: wb.Seconds = TIME_LIMIT
) -> Alignments:
    """Compare each case with its nearest run of a model, and show where they differ.

    An extra event and a skipped activity each count as one deviation. Fitness is 1 less the deviations over the most
    that there could be: the events, plus the model's shortest run for each finished case. An open case is
    compared with the nearest beginning of a run.

    Args:
        log: An event log.
        net: A model: PNML, BPMN, or the result of discover.
        time_limit: The seconds after which the remaining variants are reported as not aligned.
    """
    from workbench_conformance.kernels.searcher import Searcher

    prepare()
    variants = log.variants if isinstance(log, wb.EventLog) else log
    refuse_without_end(net, variants)
    searcher, pump = Searcher(net, variants.activities, time_limit), unboundedness(net)
    notes: wb.Notes = (pump,) if pump else ()
    shortest_run = _shortest_run(searcher, notes)
    groups = Groups.of(variants)
    # Where tokens can pile up, the search for a way on to the end, at no cost, would pile them up.
    lengths, ways = searcher.ways(groups.traces, towards_end=not pump)
    moves, is_aligned = _moves(groups, searcher, lengths, ways), lengths >= 0
    deviating = moves.filter(pl.col("kind").is_in(["log", "model"]))
    costs = np.bincount(deviating["group"], minlength=len(groups))
    worst = groups.traces.lengths + shortest_run * ~groups.is_open
    table = _variant_table(groups, lengths, costs, worst)

    fitness = deviations = cases = None
    if unaligned := int(groups.cases[~is_aligned].sum()):
        causes = " or ".join(table["problem"].drop_nulls().unique(maintain_order=True))
        notes += (
            f"{table.drop_nulls('problem')['variant'].n_unique():,} variant(s) of {unaligned:,} case(s) were not "
            f"aligned, as {causes}. So there is no fitness, and the counts are those of the other cases.",
        )
    else:
        deviations = int(costs @ groups.cases)
        fitness = 1 - deviations / max(int(worst @ groups.cases), 1)
    notes += note_on_open(variants)
    if isinstance(log, wb.EventLog):
        by_case = table["variant", "deviations", "fitness", "open"][groups.of_cases(log)]
        cases, notes = log.cases.select("case").hstack(by_case), notes + log.open_notes
    fits = is_aligned & (costs == 0)
    return Alignments(
        fitness=fitness,
        deviations=deviations,
        fitting_cases=int(groups.cases[fits].sum()),
        unaligned_cases=unaligned,
        shortest_run=shortest_run,
        commonest=_commonest(deviating, groups),
        variants=table,
        moves=moves.drop("group"),
        cases=cases,
        net=plain_net(net),
        deviating_cases=int(groups.cases[costs > 0].sum()),
        open_cases=int(variants.open.sum()),
        fitting_condition=groups.condition(fits),
        deviating_condition=groups.condition(costs > 0),
        unaligned_condition=groups.condition(~is_aligned),
        notes=notes,
    )


def _variant_table(groups: Groups, lengths: np.ndarray, costs: np.ndarray, worst: np.ndarray) -> pl.DataFrame:
    from workbench_conformance.kernels.searcher import PROBLEMS

    known_costs = pl.Series(costs).set(pl.Series(lengths < 0), None)
    return pl.select(
        variant=groups.variant + 1,
        activities=groups.traces.traces(),
        cases=groups.cases,
        deviations=known_costs,
        fitness=1 - known_costs / pl.Series(np.maximum(worst, 1)),
        problem=pl.Series(lengths).replace_strict(PROBLEMS, default=None, return_dtype=pl.String),
        open=groups.is_open,
        condition=groups.conditions(),
    )


def _shortest_run(searcher: "Searcher", notes: wb.Notes) -> int:
    """Return the fewest activities in a run of the net, or refuse a net without one and add the `notes` on it."""
    from workbench_conformance.kernels.searcher import EMPTY_TRACE, PROBLEMS

    [length], way = searcher.ways(EMPTY_TRACE)
    if length < 0:
        cause = "it cannot reach its final marking"
        if length in PROBLEMS:
            cause = f"it has no known run, as {PROBLEMS[length]}"
        raise wb.InputError(" ".join([f"No variant can be aligned with this net: {cause}.", *notes]))
    return int((searcher.wiring.label[way - len(searcher.wiring.label)] >= 0).sum())


def _moves(groups: Groups, searcher: "Searcher", lengths: np.ndarray, ways: np.ndarray) -> pl.DataFrame:
    """Spell out the searcher's moves: a transition with the log, a transition alone, or -1 for the log alone."""
    label = searcher.wiring.label
    alone, transition = np.divmod(ways, len(label))
    kind = np.select([alone == 0, alone < 0, label[transition] >= 0], [SYNCHRONOUS, LOG, MODEL], SILENT)
    activity = label[transition]
    activity[alone <= 0] = groups.traces.steps[np.repeat(lengths >= 0, groups.traces.lengths)]
    sizes = np.maximum(lengths, 0)
    columns = {
        "group": np.repeat(np.arange(len(groups), dtype=np.int32), sizes),
        "variant": np.repeat(groups.variant + 1, sizes),
        "kind": pl.Series(KINDS.categories, dtype=KINDS)[kind],
        "activity": pl.Series([*searcher.labels, None], dtype=pl.String)[activity],
        "transition": pl.Series([*searcher.net.labels, None], dtype=pl.String)[transition],
        "open": np.repeat(groups.is_open, sizes),
    }
    return pl.DataFrame(columns)


def _commonest(deviating: pl.DataFrame, groups: Groups) -> pl.DataFrame:
    deviation = pl.when(kind="log").then(pl.lit("extra")).otherwise(pl.lit("skipped"))
    is_first = pl.col("group").is_first_distinct()
    table = (
        deviating.lazy()
        .with_columns(cases=groups.cases[deviating["group"].to_numpy()], deviation=deviation)
        .group_by("deviation", "activity")
        .agg(pl.col("cases", "group").filter(is_first), times=pl.sum("cases"))
        .with_columns(pl.col("cases").list.sum())
        .sort("cases", "times", "activity", "deviation", descending=[True, True, False, False])
        .collect()
    )
    conditions = [_condition(groups, *row) for row in table["deviation", "activity", "group"].iter_rows()]
    return table.drop("group").with_columns(condition=pl.Series(conditions, dtype=pl.String))


def _condition(groups: Groups, deviation: str, activity: str, members: list[int]) -> str:
    """Return the condition for a deviation's groups. Often they are just those that have the activity, or lack it."""
    chosen, has_it = groups.mask(members), groups.having(activity)
    if not has_it.any():  # A condition can only name the activities of the log.
        return groups.condition(chosen, {"finished": ~groups.is_open} if groups.is_open.any() else {})
    if deviation == "extra":
        return groups.condition(chosen, {f"has {conditions.quote(activity)}": has_it})
    lacks_it = f"has no {conditions.quote(activity)}"
    return groups.condition(
        chosen, {lacks_it: ~has_it, f"{lacks_it} and finished": ~has_it & ~groups.is_open}
    )
