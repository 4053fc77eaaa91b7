"""From a file to the alpha net through each interface, beside pm4py, which reads XES with r4pm."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import httpx
from measure import heading, median_seconds, public_log, row

import workbench as wb

LOGS = ["running-example.xes", "helpdesk.xes.gz", "roadtraffic.xes.gz", "receipt.csv"]
COMMAND = Path(sys.executable).with_name("workbench")

PEER = """
import pandas, pm4py
log = pm4py.format_dataframe(pandas.read_csv(path)) if path.endswith(".csv") else pm4py.read_xes(path)
pm4py.discover_petri_net_alpha(log)
"""


def process(*command):
    subprocess.run(command, check=True, capture_output=True)


def over_http(client, path):
    id = client.post("/api/files", files={"file": (path.name, path.read_bytes())}).json()["id"]
    client.post("/api/analysers/alpha", json={"log": id}).raise_for_status()


if __name__ == "__main__":
    paths = list(map(public_log, LOGS))
    heading("File to alpha net, s", "Log", "Python", "HTTP, with upload", "pm4py", "Command", "pm4py script")
    with tempfile.TemporaryDirectory() as folder:
        server = subprocess.Popen(
            [COMMAND, "serve", "--port", "0", "--workspace", folder], stdout=subprocess.PIPE, text=True
        )
        try:
            client = httpx.Client(base_url=server.stdout.readline().split()[-1], timeout=60, trust_env=False)

            time.sleep(3)  # The server and its workers must not be starting while the clock runs.
            for path in paths:
                ways = [
                    partial(wb.alpha, path),
                    partial(over_http, client, path),
                    partial(exec, PEER, {"path": str(path)}),
                    partial(process, COMMAND, "alpha", path, "--json"),
                    partial(process, sys.executable, "-c", f"path = {str(path)!r}{PEER}"),
                ]
                row(path.name, *(median_seconds(way, 5) for way in ways))
        finally:
            server.terminate()
            server.wait()
