import json

import pm4py
import pytest
from pm4py.objects.petri_net.utils.petri_utils import add_arc_from_to

import seen
import workbench as wb
from sample_logs import TEXTBOOK
from workbench_pm4py import read_ocel, to_pm4py, tree_of_pm4py

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")

SHOP = wb.read_log(wb.sample("machine_shop"))
OCEL = {
    "objectTypes": [
        {"name": "order", "attributes": [{"name": "price", "type": "float"}]},
        {"name": "item", "attributes": []},
    ],
    "eventTypes": [{"name": name, "attributes": []} for name in ("place", "pick", "pay")],
    "objects": [
        {
            "id": "007",
            "type": "order",
            "attributes": [{"name": "price", "time": "1970-01-01T00:00:00Z", "value": 9.5}],
        },
        {"id": "i1", "type": "item"},
        {"id": "i2", "type": "item"},
    ],
    "events": [
        {
            "id": f"e{day}",
            "type": activity,
            "time": f"2025-01-0{day}T08:00:00Z",
            "attributes": [],
            "relationships": [{"objectId": name, "qualifier": ""} for name in objects],
        }
        for day, (activity, *objects) in enumerate(
            [("place", "007", "i1", "i2"), ("pick", "i2"), ("pay", "007")], 1
        )
    ],
}


@pytest.mark.parametrize("legacy", [False, True])
def test_a_log_survives_the_trip(legacy):
    theirs = to_pm4py(SHOP, legacy=legacy)
    assert pm4py.discover_dfg(theirs)[1] == wb.dfg(SHOP).to_dict()["starts"]
    again = wb.read_log(theirs).to_polars()
    assert again.select(SHOP.to_polars().columns).equals(SHOP.to_polars())


def test_a_log_without_times_keeps_its_empty_cases():
    log = wb.read_log("[<a,b>^2, <>]")
    assert wb.variants(to_pm4py(log)) == log.variants


def test_a_net_survives_the_trip_and_pm4py_replays_on_it():
    net = wb.read_net(wb.inductive(SHOP, noise=0))
    again = wb.read_net(to_pm4py(net))
    assert all(
        set(getattr(again, part)) == set(getattr(net, part)) for part in ("places", "transitions", "arcs")
    )
    assert (again.initial, again.final) == (net.initial, net.final)
    assert (
        pm4py.fitness_alignments(to_pm4py(SHOP.variants), *to_pm4py(net))["percentage_of_fitting_traces"]
        == 100
    )


def test_nodes_that_share_a_name_stay_apart():
    net, start, end, step = (
        pm4py.PetriNet(),
        *map(pm4py.PetriNet.Place, "xx"),
        pm4py.PetriNet.Transition("x", "a"),
    )
    net.places.update([start, end])
    net.transitions.add(step)
    add_arc_from_to(start, step, net)
    add_arc_from_to(step, end, net)
    assert wb.align("[<a>]", (net, pm4py.Marking({start: 1}), pm4py.Marking({end: 1}))).deviations == 0


def test_a_tree_survives_the_trip():
    theirs = pm4py.parse_process_tree("->( 'a', X( 'b', tau ), +( 'c', *( 'd', 'e' ) ) )")
    ours = tree_of_pm4py(theirs)
    assert repr(ours) == "→('a', ×('b', τ), ∧('c', ↺('d', 'e')))"
    assert to_pm4py(ours) == theirs
    assert wb.draw_net(theirs).arcs == ours.to_net().arcs


def test_an_inclusive_choice_keeps_its_traces():
    traces = {trace for trace, _ in wb.playout(pm4py.parse_process_tree("O( 'a', 'b' )")).variants.items()}
    assert traces == {("a",), ("b",), ("a", "b"), ("b", "a")}


@pytest.mark.parametrize("miner", ["heuristics", "ilp", "alpha_plus"])
def test_their_miners_give_our_nets(miner, tmp_path):
    net = getattr(wb, miner)(TEXTBOOK)
    assert {transition.label for transition in net.transitions} - {None} == set("abcde")
    assert wb.align("[<a,b,c,d>]", wb.read_net(net.save(tmp_path / "net.pnml"))).deviations == 0


def test_alpha_plus_finds_the_short_loop_that_alpha_cannot():
    log = "[<a,c>, <a,b,c>, <a,b,b,c>]"
    assert wb.precision(log, wb.alpha_plus(log)).precision > wb.precision(log, wb.alpha(log)).precision


@pytest.mark.slow
def test_a_heuristics_net_of_sepsis_is_pm4pys_and_is_drawn(data, run, tmp_path):
    path = data / "logs" / "sepsis.xes.gz"
    theirs = pm4py.discover_petri_net_heuristics(pm4py.read_xes(str(path), variant="iterparse"))
    done = run("heuristics", path, "-o", tmp_path / "net.pnml")
    printed = done.stdout + done.stderr
    assert printed.startswith(f"Note: Mined by pm4py {pm4py.__version__}.\n")
    assert printed.endswith(f"Saved {tmp_path / 'net.pnml'}\n")
    assert "AGPL" not in printed
    assert len(wb.read_net(tmp_path / "net.pnml").arcs) == len(theirs[0].arcs)
    assert "ER Sepsis Triage" in wb.draw_net(theirs).save(tmp_path / "net.svg").read_text()


@pytest.mark.parametrize("suffix", ["json", "xml", "sqlite"])
def test_an_ocel_file_is_flattened_by_object_type(suffix, write, tmp_path):
    path = write("first.json", json.dumps(OCEL))
    if suffix != "json":
        getattr(pm4py, f"write_ocel2_{suffix}")(
            pm4py.read_ocel2_json(str(path)), str(path := tmp_path / f"log.{suffix}")
        )
    assert dict(wb.flatten(path, object_type="item").variants.items()) == {
        ("place",): 1,
        ("place", "pick"): 1,
    }
    orders = wb.read_log(path, object_type="order").to_polars()
    assert orders.select("case", "activity").rows() == [("007", "place"), ("007", "pay")]
    with pytest.raises(wb.InputError, match=r"'item', 'order'.*object_type"):
        wb.summary(path)


def test_an_ocel_file_shows_its_objects_by_type():
    log = read_ocel(wb.File("orders.json", json.dumps(OCEL).encode()))
    assert seen.table(log, "object_types") == {"Type": ["item", "order"], "Objects": ["2", "1"]}
    assert seen.block(log, "object_types").rows.to_dicts()[0] == {"type": "item", "objects": 2}


def test_flattening_counts_what_it_leaves_out_and_what_it_copies(write):
    items = [{"id": f"i{number}", "type": "item"} for number in range(1, 10)]
    relations = [{"objectId": item["id"], "qualifier": ""} for item in items[:4]]
    events = [OCEL["events"][0] | {"relationships": relations}, *OCEL["events"][1:]]
    events.append(events[-1] | {"id": "e4"})
    path = write("items.json", json.dumps(OCEL | {"objects": [OCEL["objects"][0], *items], "events": events}))
    log = wb.flatten(path, object_type="item")
    assert log.size == (4, 5)
    assert log.notes == (
        "Each 'item' is a case, but for 5 without events. 2 events concern none and are left out; "
        "3 are copies of one that concerns several.",
    )


def test_a_damaged_ocel_file_is_refused(write):
    with pytest.raises(wb.InputError, match="damaged OCEL"):
        wb.summary(write("cut.jsonocel", json.dumps(OCEL)[:300]))


def test_without_the_extra_the_remedy_is_named(monkeypatch):
    monkeypatch.setattr("workbench.errors.find_spec", lambda _: None)
    with pytest.raises(wb.InputError, match=r"pip install '\.\[pm4py\]'"):
        wb.heuristics(TEXTBOOK)


@pytest.mark.parametrize("legacy", [False, True])
def test_a_log_keeps_its_zone_in_both_directions(legacy):
    log = wb.read_log(wb.sample("machine_shop"), timezone="Asia/Tokyo")
    theirs = to_pm4py(log, legacy=legacy)
    first = theirs[0][0]["time:timestamp"] if legacy else theirs["time:timestamp"][0]
    assert first.replace(tzinfo=None) == SHOP.events["timestamp"][0].replace(tzinfo=None)
    again = wb.read_log(theirs)
    assert again.timezone == "Asia/Tokyo"
    assert again.events["timestamp"].equals(log.events["timestamp"])


@pytest.mark.parametrize(
    ("offset", "timezone"), [("+09:00", None), ("+09:00", "Asia/Tokyo"), ("", "Asia/Tokyo")]
)
def test_an_ocel_file_has_the_zone_of_its_offsets_or_of_the_option(offset, timezone, write):
    path = write("orders.json", json.dumps(OCEL).replace("T08:00:00Z", f"T08:00:00{offset}"))
    log = wb.read_log(path, object_type="order", timezone=timezone)
    assert log.local(log.events)["timestamp"][0].isoformat() == "2025-01-01T08:00:00+09:00"


def test_ends_and_now_apply_to_pm4pys_logs_and_to_ocel_files(write):
    options = {"ends": "Ship", "now": "2025-03-10"}
    ours = wb.read_log(wb.sample("machine_shop"), **options)
    theirs = wb.read_log(to_pm4py(wb.sample("machine_shop"), legacy=True), **options)
    assert theirs.is_open.to_list() == ours.is_open.to_list()
    assert 0 < ours.is_open.sum() < ours.cases.height

    path = write("orders.json", json.dumps(OCEL))
    items = wb.read_log(path, object_type="item")
    last = items.events["activity"][-1]
    expected = wb.filter(items, without=last).cases.height
    assert wb.read_log(path, object_type="item", ends=last).is_open.sum() == expected
