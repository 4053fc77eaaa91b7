"""Gathers what may explain an outcome, and sets aside what was not known before it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

import workbench as wb
from workbench import conditions
from workbench_diagnose.causes.hindsight import COPY, EFFECT, Hindsight, best_split, is_effect
from workbench_diagnose.causes.parts import cases_of
from workbench_diagnose.causes.search import find_causes
from workbench_diagnose.causes.steps import (
    BRANCH,
    LATE,
    NEEDED,
    SYMPTOM,
    History,
    Step,
    are_nearly_disjoint,
    is_branch,
    is_needed,
    steps_of,
)
from workbench_diagnose.shared.arrays import EventArrays, Mask
from workbench_diagnose.shared.attributes import NO_ATTRIBUTES, Attribute, attributes
from workbench_diagnose.shared.case_values import KNOWN_AT_START, NONE, first_of_cases, values_at
from workbench_diagnose.shared.deciding import decided_by_events, decided_by_time, turns_on_time
from workbench_diagnose.shared.features import MIN_CASES, Feature, feature_of, start_features
from workbench_diagnose.shared.significance import FALSE_ALARMS

OWN = "Is part of the outcome's condition"
DATE = "Is a date or a length of time, which may not have been known in advance"
MAX_AT_STEPS = 60
"""How many attributes are tried as they stood at a certain activity, such as who did it."""
SAME_EVENT = 0.95
"""A value at a step is just the first value if it is that of the same event in so many cases."""
SUSPECT_PHI, LATE_RESOURCE_PHI = 0.5, 0.93
"""How like the outcome a fixed attribute must be to be tested as its effect, and a late resource to be its copy."""


@dataclass
class Candidates:
    features: list[Feature] = field(default_factory=list)
    fixed: list[Feature] = field(default_factory=list)
    """The attributes that the log shows unchanged from each case's start, and so without a time of their own."""
    set_aside: dict[tuple[str, str], str] = field(default_factory=dict)
    """The reason, by `(name, kind)`. The kind is 'attribute' or 'activity'."""

    def add(self, feature: Feature, objection: str) -> None:
        if objection:
            self.set_aside[feature.name, "attribute"] = objection
        else:
            self.features.append(feature)


def candidates(
    log: wb.EventLog,
    hits: Mask,
    outcome: conditions.Condition | None,
    after: str | None,
    ignore: Collection[str],
) -> Candidates:
    """Return the features that were known before an outcome or, if none is given, before the choice `after` a step."""
    arrays, found = EventArrays(log), Candidates()
    point = None
    if after is not None:
        point = Step(after, first_of_cases(log, np.flatnonzero(log.is_among([after]).to_numpy())))
    history, branches = _history(arrays, hits, outcome, point)
    objections = {step: BRANCH if step in branches else history.objection(step) for step in history.steps}
    # What goes with an early step tells nothing of the end: a diagnosis on arrival, and its treatment.
    late_steps = [
        step.cases
        for step, objection in objections.items()
        if objection and not (objection == SYMPTOM and history.comes_early(step))
    ]
    hindsight = Hindsight(history, late_steps, is_choice=outcome is None)
    # A late step may still be the one that cases were waiting for, which its resource then tells.
    steps = [step for step, objection in objections.items() if objection in ("", LATE) and not step.is_repeat]
    steps = sorted(
        (step for step in steps if step.activity not in ignore), key=lambda step: step.activity != after
    )

    _add_attributes(found, hindsight, steps, outcome.attributes if outcome else (), ignore)
    if "started" not in ignore:
        found.features += [feature for feature in start_features(log) if feature.name not in ignore]
    _set_aside_effects(found, hits)
    objections = {step: objection for step, objection in objections.items() if step.activity not in ignore}
    _add_activities(found, history, objections, outcome, point)
    return found


def _add_attributes(
    found: Candidates,
    hindsight: Hindsight,
    steps: list[Step],
    named: Collection[str],
    ignore: Collection[str],
) -> None:
    log, usable = hindsight.history.arrays.log, []
    for column in (*log.cases, *log.events):
        if column.dtype.is_temporal() and column.name not in (*NO_ATTRIBUTES, *ignore):
            found.set_aside[column.name, "attribute"] = DATE
    for attribute in attributes(log):
        if attribute.column in named:
            found.set_aside[attribute.name, "attribute"] = OWN
        elif attribute.name not in ignore and attribute.column not in ignore:
            if attribute.column != "resource":
                _add_first_value(found, attribute, hindsight)
            if found.set_aside.get((attribute.name, "attribute"), LATE) == LATE:
                usable.append(attribute)
    for feature, objection in islice(_values_at_steps(usable, steps, hindsight), MAX_AT_STEPS):
        found.add(replace(feature, name=feature.measure) if objection else feature, objection)


def _add_activities(
    found: Candidates,
    history: History,
    objections: dict[Step, str],
    outcome: conditions.Condition | None,
    point: Step | None,
) -> None:
    named = outcome.activities if outcome else frozenset()
    # An outcome that names nothing and is no matter of time, such as a list of variants, is made of the activities.
    is_of_activities = outcome is not None and not (history.is_timed or named or outcome.attributes)
    is_omission = any(
        step.activity in named and not step.is_repeat and are_nearly_disjoint(step.cases, history.hits)
        for step in history.steps
    )
    for step, objection in objections.items():
        if step.activity in named or is_of_activities:
            objection = OWN
        elif not objection and outcome and not history.is_timed and is_needed(step, history.hits):
            # Where cases get stuck is no way to an omission but a risk of it, if most of them do go on.
            objection = "" if is_omission and history.hits[step.cases].mean() < 0.5 else NEEDED
        if point and objection not in (OWN, NEEDED):
            feature = history.before(step, point)
        else:
            feature = None if objection else history.feature(step)
        if feature and np.ptp(feature.codes):
            found.features.append(feature)
        elif objection and outcome and not step.is_repeat and history.matters(step.cases):
            found.set_aside[step.activity, "activity"] = objection


def _history(
    arrays: EventArrays, hits: Mask, outcome: conditions.Condition | None, point: Step | None
) -> tuple[History, list[Step]]:
    """Return when each case was decided, and the activities that already belong to one outcome."""
    deciding = np.where(arrays.is_open, arrays.stop, arrays.stop - 1)
    if point:
        deciding = point.rows + 1
    history = History(arrays, hits, steps_of(arrays), deciding, arrays.stop)
    if outcome is None:
        return history, []
    deciding = np.minimum(deciding, decided_by_events(arrays, outcome))
    by_time = turns_on_time(arrays, outcome)
    history = replace(
        history, overdue=decided_by_time(arrays, outcome, by_time), is_timed=bool(by_time.any())
    )
    branches = [
        step
        for step in history.steps
        if is_branch(step, hits)
        and (step.rows > arrays.first)[step.cases].mean() > 0.5
        # A detour may well make all of its cases late. A cancellation makes them miss a deadline in another way.
        and (not history.is_timed or (hits & ~by_time & ~arrays.is_open)[step.cases].mean() > 0.5)
    ]
    for step in branches:
        deciding = np.where(step.cases, np.minimum(deciding, step.rows), deciding)
    return replace(history, deciding=deciding), branches


def _add_first_value(found: Candidates, attribute: Attribute, hindsight: Hindsight) -> None:
    history, rows = hindsight.history, attribute.first_rows
    if (feature := attribute.first()) is None:
        return
    from_the_start = True
    if rows is not None:
        if not history.is_mostly_before(rows):
            found.add(feature, LATE)
            return
        from_the_start = bool((rows == history.arrays.first)[rows != NONE].mean() > KNOWN_AT_START)
        feature = replace(feature, codes=feature.codes * history.is_before(rows))
    if np.count_nonzero(np.bincount(feature.codes)[1:]) > 1:
        is_fixed = from_the_start and not attribute.varies
        found.add(feature, hindsight.objection(feature, from_the_start=is_fixed))
        if is_fixed:
            found.fixed.append(feature)
    elif from_the_start and feature.kind == "category" and (~feature.is_present).sum() >= MIN_CASES:
        # A mark that is either set or left blank.
        mark = Feature(
            feature.name, feature.measure, "step", ("", feature.condition((1,))), (feature.codes == 1) + 1
        )
        objection = hindsight.objection(feature, from_the_start=True)
        found.add(mark, objection)


def _values_at_steps(
    usable: list[Attribute], steps: list[Step], hindsight: Hindsight
) -> Iterator[tuple[Feature, str]]:
    """Yield who did each early step, and the attributes that had changed by then, each with any objection to it."""
    history = hindsight.history
    for step in steps:
        for attribute in usable:
            is_resource = attribute.column == "resource"
            if not (attribute.varies or is_resource) or not history.is_mostly_before(
                step.rows, awaited=is_resource
            ):
                continue
            rows = np.where(history.is_before(step.rows, awaited=is_resource), step.rows, NONE)
            values = values_at(attribute.values, rows)
            is_first_value = not is_resource and np.mean(rows == attribute.first_rows) > SAME_EVENT
            if is_first_value or values.drop_nulls().n_unique() < 2:
                continue
            measure = f"first({attribute.written} of {conditions.quote(step.activity)})"
            if feature := feature_of(attribute.name, measure, values):
                if not is_resource:
                    yield feature, hindsight.objection(feature, from_the_start=False)
                # Whoever takes on just the overdue cases is not who made them so.
                elif (
                    not history.is_mostly_before(step.rows)
                    and best_split(feature, history.hits)[1] > LATE_RESOURCE_PHI
                ):
                    yield feature, COPY
                else:
                    yield feature, ""


def _set_aside_effects(found: Candidates, hits: Mask) -> None:
    """Test the fixed attributes that are much like the outcome against the best cause among the others."""
    splits = {feature: best_split(feature, hits) for feature in found.fixed if feature in found.features}
    suspects = [feature for feature, (_, likeness) in splits.items() if likeness > SUSPECT_PHI]
    others = [feature for feature in found.features if feature not in suspects]
    for cause in find_causes(others, hits, FALSE_ALARMS, most=1) if suspects else ():
        for feature in suspects:
            if is_effect(splits[feature][0][feature.codes], cases_of(cause, np.ones_like(hits)), hits):
                found.features.remove(feature)
                found.add(feature, EFFECT)
