"""From a file to an answer through each interface, beside a peer. pm4py reads XES with r4pm."""

import gzip
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import httpx
from measure import heading, median_seconds, public_data, row

import workbench as wb

COMMAND = Path(sys.executable).with_name("workbench")

READ_LOG = """
import pandas, pm4py
log = pm4py.format_dataframe(pandas.read_csv(path)) if path.endswith(".csv") else pm4py.read_xes(path)
"""
SOLVE = """
import pulp
pulp.LpProblem.fromMPS(path)[1].solve(pulp.PULP_CBC_CMD(msg=False))
"""

# An analyser, the name of its data, the peer's script and the files.
RACES = [
    (
        "alpha",
        "log",
        f"{READ_LOG}pm4py.discover_petri_net_alpha(log)",
        ["logs/running-example.xes", "logs/helpdesk.xes.gz", "logs/roadtraffic.xes.gz", "logs/receipt.csv"],
    ),
    (
        "bottlenecks",
        "log",
        f"{READ_LOG}pm4py.discover_performance_dfg(log)",
        ["logs/receipt.csv", "logs/bpic2012.xes.gz"],
    ),
    (
        "inductive",
        "log",
        f"{READ_LOG}pm4py.discover_process_tree_inductive(log, noise_threshold=0.2)",
        ["logs/sepsis.xes.gz"],
    ),
    (
        "solve",
        "program",
        SOLVE,
        ["lp/netlib/afiro.mps.gz", "lp/netlib/ship12l.mps.gz", "lp/netlib/maros-r7.mps.gz"],
    ),
]


def process(*command):
    subprocess.run(command, check=True, capture_output=True)


def over_http(client, analyser, parameter, path):
    id = client.post("/api/files", files={"file": (path.name, path.read_bytes())}).json()["id"]
    client.post(f"/api/analysers/{analyser}", json={parameter: id}).raise_for_status()


def race(client, folder):
    heading(
        "File to answer, s",
        "Analyser",
        "File",
        "Python",
        "HTTP, with upload",
        "Peer",
        "Command",
        "Peer's script",
    )
    for analyser, parameter, peer, names in RACES:
        for name in names:
            path = public_data() / name
            if name.endswith(".mps.gz"):  # PuLP reads no gzip.
                path, packed = folder / path.stem, path
                path.write_bytes(gzip.decompress(packed.read_bytes()))
            ways = [
                partial(getattr(wb, analyser), path),
                partial(over_http, client, analyser, parameter, path),
                partial(exec, peer, {"path": str(path)}),
                partial(process, COMMAND, analyser, path, "--json"),
                partial(process, sys.executable, "-c", f"path = {str(path)!r}{peer}"),
            ]
            row(analyser, path.name, *(median_seconds(way, 5) for way in ways))


if __name__ == "__main__":
    public_data()
    with tempfile.TemporaryDirectory() as folder:
        server = subprocess.Popen(
            [COMMAND, "serve", "--port", "0", "--workspace", folder], stdout=subprocess.PIPE, text=True
        )
        try:
            address = server.stdout.readline().split()[-1]
            time.sleep(3)  # The server and its workers must not be starting while the clock runs.
            race(httpx.Client(base_url=address, timeout=60, trust_env=False), Path(folder))
        finally:
            server.terminate()
            server.wait()
