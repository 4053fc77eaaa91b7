import pickle
import pydoc
from dataclasses import dataclass
from typing import Annotated

import pandas as pd
import polars as pl
import pytest
from annotated_types import MinLen

import workbench as wb
from sample_logs import TEXTBOOK
from workbench.plugin.analyser import RESERVED


@dataclass(frozen=True)
class Given(wb.Result):
    kinds: str
    share: float


@wb.analyser
def look(table: pl.DataFrame, net: wb.PetriNet | None = None, *, share: wb.Share = 0.5) -> Given:
    return Given(f"{type(table).__module__.split('.')[0]} {type(net).__name__}", share)


def test_data_is_converted_to_its_annotation(tmp_path):
    net = wb.alpha(TEXTBOOK).save(tmp_path / "net.pnml")
    assert look(pd.DataFrame({"x": [1]})).kinds == "polars NoneType"
    assert look(wb.sample("machine_shop"), net=str(net), share="0.25") == Given("polars PetriNet", 0.25)


def test_a_results_fields_are_its_default_view_and_json():
    assert Given("x", 0.5).view() == [wb.Facts({"Kinds": "x", "Share": 0.5})]
    assert Given("x", float("nan")).to_dict() == {"kinds": "x", "share": None, "notes": []}


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: wb.dfg(TEXTBOOK, paths=1.5), "'paths' cannot be 1.5"),
        (lambda: wb.dfg(TEXTBOOK, paths=float("nan")), "'paths' cannot be nan"),
        (lambda: wb.dfg(TEXTBOOK, pahts=1), "Did you mean 'paths'"),
        (lambda: wb.dfg(TEXTBOOK, 0.5), "its options by name"),
        (lambda: wb.dfg(), "'log' is required"),
        (lambda: wb.dfg(wb.alpha(TEXTBOOK)), "is a Petri net, but an event log is needed"),
        (lambda: wb.dfg("missing.xes"), "missing.xes cannot be opened"),
        (lambda: wb.dfg("x" * 5000), "cannot be opened"),
        (lambda: wb.dfg(__file__), "in no format that can be read"),
        (lambda: wb.read_log(TEXTBOOK, lifecycle="kept"), "'pair' or 'keep'"),
        (lambda: wb.read_log(wb.read_log(TEXTBOOK), case="x"), "A loaded EventLog has no option 'case'"),
        (lambda: wb.dfg(TEXTBOOK).save("map.pnml"), "cannot be saved as '.pnml'. Choose one of .csv, .dot"),
    ],
)
def test_a_mistake_is_an_input_error_that_names_it(call, said):
    with pytest.raises(wb.InputError, match=said):
        call()


def test_an_analyser_without_annotations_is_rejected_where_it_is_written():
    with pytest.raises(TypeError, match="annotation for: log, return"):
        wb.analyser(lambda log: None)


def test_every_function_and_module_of_the_kernel_is_a_reserved_name():

    own = {name for name, value in vars(wb).items() if name.islower() and name[0].isalpha()}
    assert own <= RESERVED


def test_a_results_class_is_in_the_module_and_its_repr_is_short():
    result = wb.summary(TEXTBOOK)
    assert type(result) is wb.Summary
    assert {"Summary", "summary"} <= set(dir(wb))
    assert repr(result).startswith("<Summary: events=23, cases=6, activities=5, variants=3, first=None")
    assert repr(Given("x" * 500, 2 / 3)) == "<Given: kinds='xxxxxxxxxxxx...xxxxxxxxxxxxx', share=0.666667>"


def test_help_on_a_reader_lists_its_options():
    text = pydoc.render_doc(wb.read_log, renderer=pydoc.plaintext)
    assert "read_log(source, *, " in text
    assert "case: The column of case ids." in text
    assert pickle.loads(pickle.dumps(wb.read_log)) is wb.read_log


@wb.analyser
def constrained(*, column: Annotated[wb.Column, MinLen(2)] = "id", share: wb.Share = 0.5) -> Given:
    return Given(column, share)


@pytest.mark.parametrize("options", [{"column": "x"}, {"share": 1.5}, {"share": "half"}, {"column": None}])
def test_an_option_is_refused_whatever_else_is_passed_with_it(options):
    for others in ({}, {"column": "case", "share": 1}):
        with pytest.raises(wb.InputError, match=f"'{next(iter(options))}' cannot be"):
            constrained(**others | options)
