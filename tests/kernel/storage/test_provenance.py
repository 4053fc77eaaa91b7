import dataclasses
from hashlib import sha256
from importlib.metadata import version

import workbench as wb
from workbench.plugin import stored_results

SHOP = wb.sample("machine_shop")


def test_a_result_records_what_made_it_and_keeps_that_in_storage():
    result = wb.dfg(wb.read_log(SHOP, resource=""), paths=0.5)
    made = stored_results.decode(stored_results.encode(result)).to_dict()["provenance"]
    assert (made["analyser"], made["options"]["paths"], made["options"]["by"]) == ("dfg", 0.5, "count")
    assert made["inputs"] == {
        "log": {"sha256": sha256(SHOP.read_bytes()).hexdigest(), "options": {"resource": ""}}
    }
    assert made["versions"]["process-workbench"] == version("process-workbench")


def test_data_in_memory_is_known_by_its_values():
    log = wb.read_log(SHOP)
    frame, shorter = log.to_polars(), dataclasses.replace(log, events=log.events.head(-1))
    one, same, *others = (
        wb.summary(each).provenance.inputs["log"].sha256 for each in (frame, frame.clone(), shorter, log)
    )
    assert one == same
    assert len({one, *others}) == 3
