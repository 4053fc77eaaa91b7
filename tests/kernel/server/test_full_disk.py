import sqlite3
from contextlib import closing

import pytest

resource = pytest.importorskip("resource")

LOG = "case,activity\n" + "".join(f"{case},{'a' * 50}\n" for case in range(30_000))


def without_room():
    """No file takes another byte, which needs no root and is as full as a disk can be."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


@pytest.mark.slow
def test_on_a_full_disk_the_server_starts_lists_downloads_and_deletes(serving, upload, tmp_path):
    with serving(tmp_path) as client:
        log, other = (upload(name, LOG, to=client) for name in ("log.csv", "other.csv"))
        result = client.post("/api/analysers/filter", json={"log": log}).json()["id"]
        paths = [f"/api/files/{log}", f"/api/results/{result}", f"/api/results/{result}?format=csv"]
        paths += ["/api/files", "/api/results", "/api/jobs", "/", f"/api/results/{result}/view"]
        expected = [client.get(path).raise_for_status().content for path in paths]
    with serving(tmp_path, preexec_fn=without_room) as client:
        assert [client.get(path).content for path in paths] == expected
        assert client.post("/api/files", files={"file": ("new.csv", LOG)}).status_code == 507
        for path in paths[:2]:
            assert (client.delete(path).status_code, client.get(path).status_code) == (204, 404)
        assert [path.name for path in (tmp_path / "items").iterdir()] == [other]
    with serving(tmp_path) as client:
        assert [file["id"] for file in client.get("/api/files").json()] == [other]
        assert client.get("/api/results").json() == []
        assert client.delete(f"/api/files/{other}").status_code == 204
    with closing(sqlite3.connect(tmp_path / "workspace.sqlite")) as catalogue:
        assert catalogue.execute("SELECT * FROM items").fetchall() == []
