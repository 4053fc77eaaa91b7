"""Every analyser from its files to its answer, through each interface and beside its fastest peer.

Name analysers to time only those. This process imports little, since its children start with its peak memory.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from threading import Timer

from measure import COMMAND, heading, public_data, row, seconds, serving
from races import RACES

PATIENCE = 25
# Prints when the first run ended, and then the time of a warm one.
WARM = """
import statistics, sys, time
script, names = sys.argv[1], eval(sys.argv[2])
exec(script, dict(names))
print("\\n", time.time(), flush=True)
times = []
while len(times) < 5 and sum(times) < 0.5:
    began = time.perf_counter(); exec(script, dict(names)); times.append(time.perf_counter() - began)
print(statistics.median(times))
"""


def process(*command, **options):
    """Return a process's output, its seconds and its peak megabytes; or None if it takes too long."""
    began = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL, **options)
        (stop := Timer(PATIENCE, child.kill)).start()
        _, child.returncode, usage = os.wait4(child.pid, 0)
        took = time.perf_counter() - began
        stop.cancel()
        if child.returncode and took < PATIENCE:
            raise RuntimeError(f"This failed: {command}")
        output.seek(0)
        return None if child.returncode else (output.read(), took, usage.ru_maxrss // 1024)


def scripted(script, names):
    """Return a script's warm seconds, those of a process that runs it once, and its peak megabytes."""
    began = time.time()
    if done := process(sys.executable, "-c", WARM, script, repr(names)):
        first, warm = map(float, done[0].split()[-2:])
        return warm, first - began, done[2]
    return (f"over {PATIENCE // 2}",) * 2 + ("",)


def command(name, files, options, **more):
    flags = [
        f"--{key.replace('_', '-')}={each}"
        for key, given in options.items()
        for each in ([given] if isinstance(given, str) else given)
    ]
    return (
        process(COMMAND, name.replace("_", "-"), *files.values(), *flags, "--json", **more) or ("", "", "")
    )[1:]


def over_http(client, name, files, options):
    """A new upload each time, so that no answer comes from the cache."""

    def once():
        ids = {
            key: client.post("/api/files", files={"file": (Path(each).name, Path(each).read_bytes())}).json()[
                "id"
            ]
            for key, each in files.items()
        }
        client.post(
            f"/api/analysers/{name}",
            content=json.dumps(ids | options),
            headers={"content-type": "application/json"},
        ).raise_for_status()

    times = [seconds(once), seconds(once)]
    while len(times) < 6 and sum(times[1:]) < 0.5:
        times.append(seconds(once))
    return statistics.median(times[1:]) if len(times) > 3 else min(times)


def main(names, folder, client):
    def files(name, scale):
        return {key: str(folder / each.format(n=scale)) for key, each in RACES[name].data.items()}

    def ours(name, scale):
        return scripted(
            f"import workbench; workbench.{name}(**given)",
            {"given": files(name, scale) | RACES[name].options},
        )

    heading(
        "Seconds",
        "Analyser",
        "Input",
        "Python",
        "HTTP",
        "Command",
        "MB",
        "Peer",
        "Warm",
        "Script",
        "MB",
        "At ten times the size",
    )
    for name in names:
        race = RACES[name]
        for scale, size in [(1, "small"), (10, "large")][
            : 1 + any("{n}" in each for each in race.data.values())
        ]:
            given, warm = files(name, scale), ours(name, scale)[0]
            peer = (race.peer, *scripted(race.script, given)) if race.peer else [""] * 4
            grown = ours(name, 100)[0] if scale == 10 and warm < 1.5 else ""
            row(
                name,
                size,
                warm,
                over_http(client, name, given, race.options),
                *command(name, given, race.options),
                *peer,
                grown,
            )

    heading("The first command after installing, seconds", "Analyser", "First", "Second")
    for name in sorted(
        {"dfg", "inductive", "align", "solve", "compare_solvers", "predict"}.intersection(names)
    ):
        with tempfile.TemporaryDirectory() as nothing_compiled:
            environment = {**os.environ, "NUMBA_CACHE_DIR": nothing_compiled}
            row(
                name,
                *(command(name, files(name, 1), RACES[name].options, env=environment)[0] for _ in range(2)),
            )


if __name__ == "__main__":
    public_data()
    with tempfile.TemporaryDirectory() as folder, serving() as client:
        assert {each["name"] for each in client.get("/api/analysers").json()} <= set(RACES), (
            "An analyser has no race."
        )
        subprocess.run([sys.executable, Path(__file__).with_name("inputs.py"), folder], check=True)
        main(sys.argv[1:] or list(RACES), Path(folder), client)
