import gzip
import json
import random
from datetime import UTC, datetime, timedelta, timezone
from xml.etree import ElementTree

import pytest

import workbench as wb
from sample_logs import traces_of
from workbench.storage import file
from workbench_formats import xml_documents
from workbench_formats.xes import reading, scanner
from workbench_formats.xes.tags import tabulate

WORDS = ["a", "b c", " padded ", 'say "hi"', "it's", "<x>", "R&D", "Prüfung", "검사", "0042", "NA"]
WORDS += ["two\nlines", "tab\t", '" value="', "/>", "&amp;"]
EVENT = '<event><string key="concept:name" value="a"/></event>'
TRACE = f"<trace>{EVENT}</trace>"


def random_attributes(chance, keys):
    zone = timezone(timedelta(minutes=chance.choice([0, 60, -330])))
    when = datetime(2024, 1, 1, tzinfo=zone) + timedelta(milliseconds=chance.randrange(10**10))
    values = {
        "concept:name": ("string", chance.choice(WORDS)),
        "time:timestamp": ("date", when.isoformat(timespec=chance.choice(["seconds", "milliseconds"]))),
        "a <note>": ("string", chance.choice([*WORDS, ""])),
        "count": ("int", str(chance.randint(-5, 10**12))),
        "cost": ("float", repr(chance.uniform(-1e3, 1e3))),
        "paid": ("boolean", chance.choice(["true", "false"])),
    }
    chosen = ["concept:name", *(key for key in keys if chance.random() < 0.7)]
    return [(values[key][0], key, values[key][1]) for key in chance.sample(chosen, len(chosen))]


def random_document(chance):
    """Return a random log, in which a random share of the tags has some other legal spelling."""
    odd = chance.choice([0, 0.01, 0.05, 0.5])

    def either(usual, *others):
        return chance.choice(others) if chance.random() < odd else usual

    def attribute(name, text):
        quote = either('"', "'")
        escapes = {
            "&": "&amp;",
            "<": "&lt;",
            '"' if quote == '"' else "'": f"&#{ord(quote)};",
            "\n": "&#10;",
            "\t": "&#x9;",
        }
        escaped = "".join(escapes.get(letter) or either(letter, f"&#{ord(letter)};") for letter in text)
        return f"{name}{either('=', ' = ')}{quote}{escaped}{quote}"

    def gap():
        return either(
            line_end, "", f"<!-- </trace>{TRACE * 9} -->", "<?note <trace> ?>", f"<![CDATA[{TRACE}]]>"
        )

    def tags(attributes):
        for kind, key, value in attributes:
            both = [attribute("key", key), attribute("value", value)]
            inside = either(" ", "\n", "  ").join(either(both, both[::-1]))
            yield f"<{kind} {inside}{either('/>', ' />', f'></{kind}>')}{gap()}"

    line_end = chance.choice(["\n\t", "\r\n  ", ""])
    encoding = chance.choice(["UTF-8", "UTF-8", "UTF-8", "UTF-16", "ISO-8859-1"])
    text = f'<?xml version="1.0" encoding="{encoding}"?>{either("", "<!-- <trace> -->")}<log xes.version="1.0">{gap()}'
    for _ in range(chance.randint(1, 25)):
        text += (
            either("<trace>", "<trace >")
            + gap()
            + "".join(tags(random_attributes(chance, ["count", "paid"])))
        )
        for _ in range(chance.randint(0, 4)):
            attributes = random_attributes(chance, ["time:timestamp", "a <note>", "count", "cost", "paid"])
            text += f"<event>{gap()}{''.join(tags(attributes))}{either('</event>', '</event >')}{gap()}"
        text += either("</trace>", "</trace\n>") + gap()
    return f"{text}</log>".encode(encoding, "xmlcharrefreplace")


def by_plain_parser(document):
    parsers = {
        "string": str,
        "date": datetime.fromisoformat,
        "int": int,
        "float": float,
        "boolean": "true".__eq__,
    }

    def attributes(element, names):
        return {
            names.get(attribute.get("key"), attribute.get("key")): parsers[attribute.tag](
                attribute.get("value")
            )
            for attribute in element
            if attribute.tag in parsers
        }

    traces = ElementTree.fromstring(document).findall("trace")
    names = {"concept:name": "activity", "time:timestamp": "timestamp"}
    return (
        [attributes(trace, {"concept:name": "case"}) for trace in traces],
        [
            {"case": n} | attributes(event, names)
            for n, trace in enumerate(traces)
            for event in trace.findall("event")
        ],
    )


def filled(table):
    return [{name: value for name, value in row.items() if value is not None} for row in table.to_dicts()]


@pytest.mark.parametrize(
    "seed", [*range(50), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(50, 120))]
)
def test_the_reader_equals_a_plain_xml_parser_on_respelled_files(seed, write, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(reading, "BLOCK_BYTES", chance.choice([300, 2_000, 2**22]))
    document = random_document(chance)
    log = wb.read_log(write("log.xes", document))
    assert (filled(log.cases), filled(log.events)) == by_plain_parser(document)


@pytest.mark.parametrize("seed", range(400))
def test_damage_is_refused_wherever_a_plain_xml_parser_refuses_it(seed, write):
    chance = random.Random(seed)
    document = bytearray(f"<log>\n{TRACE * 3}</log>".encode())
    at = chance.randrange(6, len(document) - 6)
    document[at : at + chance.choice([0, 1, 8])] = chance.choice(
        [b"", *(bytes([b]) for b in b'<>"/&\0\1\xff\r '), b"</event>", b"<trace>"]
    )
    path = write("log.xes", bytes(document))
    try:
        traces = ElementTree.fromstring(document).findall("trace")
    except ElementTree.ParseError:
        with pytest.raises(wb.InputError, match=r"damaged|cut off"):
            wb.read_log(path)
    else:
        read = reading.read_xes(wb.File("log.xes", path))
        assert (read.cases.cells.height, read.cells.height) == (
            len(traces),
            sum(len(t.findall("event")) for t in traces),
        )


def test_flat_traces_need_no_xml_parser_even_with_entities_and_single_quotes():
    tags = scanner.scan(b"<trace><event><string value='R&amp;D' key='k'/></event></trace>")
    assert tabulate(tags).events["string", "k"].to_list() == ["R&D"]


def read(write, body, **options):
    return wb.read_log(write("log.xes", f"<log>{body}</log>"), **options)


def test_nested_attributes_become_columns_and_lists_json(write):
    log = read(
        write,
        """<string key="source" value="shop"><int key="year" value="2024"/></string>
        <trace><event><string key="concept:name" value="Ship"/>
          <string key="carrier" value="K7"><string key="concept:name" value="Road"/></string>
          <container key="to"><int key="zip" value="5612"/></container>
          <list key="items"><values><string key="sku" value="bolt"/><int key="sku" value="7"/></values></list>
        </event></trace>""",
    )
    (event,) = log.events.to_dicts()
    assert [item["value"] for item in json.loads(event.pop("items"))] == ["bolt", "7"]
    assert event == {
        "case": 0,
        "activity": "Ship",
        "carrier": "K7",
        "carrier/concept:name": "Road",
        "to/zip": 5612,
    }
    assert log.attributes == {"source": "shop", "source/year": "2024"}


def test_a_global_default_fills_gaps_but_a_placeholder_does_not(write):
    log = read(
        write,
        f"""<global scope="trace"><string key="concept:name" value="x"/></global>
        <global scope="event"><int key="size" value="1"/><string key="org:resource" value="UNKNOWN"/>
          <date key="time:timestamp" value="1970-01-01T00:00:00Z"/></global>
        <trace>{EVENT}<event><string key="concept:name" value="b"/><int key="size" value="5"/></event></trace>""",
    )
    assert log.to_polars().to_dicts() == [
        {"case": "1", "activity": "a", "size": 1},
        {"case": "1", "activity": "b", "size": 5},
    ]
    assert any("took the log's default" in note for note in log.notes)


def test_a_classifier_is_used_when_asked_for(write):
    body = """<classifier name="Both" keys="concept:name 'work place'"/>
        <trace><event><string key="concept:name" value="a"/><int key="work place" value="7"/></event></trace>"""
    assert read(write, body).activities == ("a",)
    assert read(write, body, classifier="Both").activities == ("a+7",)
    with pytest.raises(wb.InputError, match="Did you mean 'Both'"):
        read(write, body, classifier="both")


def test_events_keep_document_order_and_every_trace_is_a_case(write):
    def event(name, time):
        return f'<event><string key="concept:name" value="{name}"/><date key="time:timestamp" value="{time}"/></event>'

    named = '<trace><int key="concept:name" value="007"/>'
    late, early = event("late", "2024-07-02T10:00:00"), event("early", "2024-07-01T10:00:00Z")
    log = read(write, f"{named}{late}{early}</trace>{named}</trace><trace/>", timezone="Europe/Berlin")
    assert traces_of(log) == [("007", ["late", "early"]), ("007", []), ("3", [])]
    assert log.events["timestamp"].to_list() == [
        datetime(2024, 7, 2, 8, tzinfo=UTC),
        datetime(2024, 7, 1, 10, tzinfo=UTC),
    ]


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [("int", "float", [1.0, 2.5]), ("int", "int", [1.0, 2.5]), ("int", "string", ["1", "2.5"])],
)
def test_a_key_with_values_of_several_types_loses_none(write, first, second, values):
    events = (
        EVENT.replace("</e", f'<{kind} key="x" value="{x}"/></e') for kind, x in ((first, 1), (second, 2.5))
    )
    assert read(write, f"<trace>{''.join(events)}</trace>").events["x"].to_list() == values


def test_attributes_of_a_trace_and_of_its_events_stay_apart(write):
    event = EVENT.replace("</e", '<string key="case:x" value="event"/><int key="n" value="1.5"/></e')
    log = read(write, f'<trace><string key="x" value="trace"/><string key="n" value="12"/>{event}</trace>')
    assert log.to_polars().drop("case", "activity").to_dicts() == [
        {"case:x (attribute)": "event", "n": 1.5, "case:x": "trace", "case:n": "12"}
    ]


def test_a_multibyte_encoding_and_a_namespace_prefix_are_read(write):
    text = """<?xml version="1.0" encoding="EUC-KR"?><x:log xmlns:x="http://www.xes-standard.org/">
        <x:trace><x:event><x:string key="concept:name" value="검사"/></x:event></x:trace></x:log>"""
    assert wb.read_log(write("log.xml", text, "euc-kr")).activities == ("검사",)


WHOLE = f"<log>\n{(TRACE + chr(10)) * 50}</log>".encode()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "is empty"),
        (b"case,activity\n1,a", "is not XML"),
        (b"<!DOCTYPE html><html><body>", "HTML page"),
        (b"<svg/>", "begins with <svg>"),
        (b"<log></log>", "has no traces"),
        (WHOLE[:-6], "cut off at line 52"),
        (WHOLE[:-6] + b"<trace></event></trace></log>", "damaged at line 52"),
        (gzip.compress(WHOLE)[:-9], "gzip data ends early"),
        (gzip.compress(WHOLE)[:-8] + bytes(8), "damaged gzip"),
        (b'<!DOCTYPE log [<!ENTITY e "x">]>' + WHOLE, "entity"),
        (b'<?xml version="1.0" encoding="zlib"?>' + WHOLE, "encoding zlib"),
        (b"<log><trace><event/></trace></log>", "trace 1, event 1: the event has no activity"),
        (WHOLE.replace(b"</e", b'<date key="time:timestamp" value="soon"/></e'), "'soon' in column"),
        (WHOLE.replace(b"</e", b'<list key="x">' * 60 + b"</list>" * 60 + b"</e"), "limit of 50"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(write, content, said):
    with pytest.raises(wb.InputError, match=said):
        wb.read_log(write("bad.xes", content))


def test_an_element_past_the_limit_is_refused_but_a_longer_log_is_not(write, monkeypatch):
    monkeypatch.setattr(xml_documents, "MAX_HELD_BYTES", 1000)
    monkeypatch.setattr(reading, "BLOCK_BYTES", 100)
    assert read(write, f"<trace >{EVENT}</trace >" * 100).cases.height == 100
    with pytest.raises(wb.InputError, match="element larger than the limit"):
        read(write, f"<trace >{EVENT * 100}</trace >")


def test_a_gzip_bomb_is_refused_early(write, monkeypatch):
    monkeypatch.setattr(file, "ALWAYS_UNPACKED_BYTES", 2**20)
    with pytest.raises(wb.InputError, match="limit of 250 times its own size"):
        wb.read_log(write("bomb.xes.gz", gzip.compress(b"<log>" + b" " * 2**24)))
