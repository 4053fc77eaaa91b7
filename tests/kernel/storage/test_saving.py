import errno
import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import workbench as wb

posix_only = pytest.mark.skipif(os.name != "posix", reason="It needs POSIX's limits, links or permissions")


@pytest.fixture(scope="module")
def result():
    return wb.variants("[" + ", ".join(f"<a,b{number}>" for number in range(500)) + "]")


@pytest.fixture
def no_room():
    """Return a function that saves while no file may grow past 1,000 bytes."""
    resource = pytest.importorskip("resource")

    def save(result, path):
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            result.save(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    return save


@pytest.mark.parametrize("name", ["a.json", "a.html.gz"])
@pytest.mark.parametrize("link", [None, "symlink_to", "hardlink_to"])
def test_a_failed_save_leaves_the_earlier_file_and_no_other(result, no_room, write, tmp_path, name, link):
    path = write(name, "earlier")
    if link:
        path = tmp_path / f"link to {name}"
        getattr(path, link)(tmp_path / name)
    with pytest.raises(wb.InputError, match="cannot be written"):
        no_room(result, path)
    assert path.read_bytes() == b"earlier"
    assert {file.name for file in tmp_path.iterdir()} == {name, path.name}


def test_a_failed_first_save_leaves_no_half_file(result, no_room, tmp_path):
    with pytest.raises(wb.InputError, match="cannot be written"):
        no_room(result, tmp_path / "a.json")
    assert list(tmp_path.iterdir()) == []


@posix_only
@pytest.mark.parametrize("earlier", ["short", "long" * 100_000], ids=["short", "long"])
@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_saving_keeps_links_owner_and_permissions(result, write, tmp_path, link, earlier):
    target, path = write("target.json", earlier), tmp_path / "link.json"
    target.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(target, 1234, 5678)
    getattr(path, link)(target)
    before = target.stat()
    result.save(path)
    after = target.stat()
    assert json.loads(target.read_bytes()) == result.to_dict()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert path.samefile(target)


def test_a_new_file_may_have_the_longest_name_and_gets_the_usual_permissions(result, write, tmp_path):
    saved = result.save(tmp_path / ("a" * (250 if os.name == "posix" else 50) + ".json"))
    assert saved.stat().st_mode == write("usual", "").stat().st_mode


def test_a_file_that_cannot_be_replaced_is_written_in_place(result, write, monkeypatch):
    def mounted_by_itself(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    path = write("a.json", "earlier")
    monkeypatch.setattr(Path, "replace", mounted_by_itself)
    assert json.loads(result.save(path).read_bytes()) == result.to_dict()
    assert list(path.parent.iterdir()) == [path]


@posix_only
def test_a_pipe_is_written_to(result, tmp_path):
    os.mkfifo(path := tmp_path / "pipe.json")
    with ThreadPoolExecutor() as threads:
        received = threads.submit(path.read_bytes)
        result.save(path)
    assert json.loads(received.result()) == result.to_dict()
    assert stat.S_ISFIFO(path.stat().st_mode)


@posix_only
def test_a_link_to_standard_output_reaches_the_file_that_the_caller_holds(tmp_path):
    (tmp_path / "out.json").symlink_to("/dev/stdout")
    script = "import workbench as wb; wb.summary('[<a>^7]').save('out.json')"
    with (tmp_path / "redirected").open("w+b") as output:
        subprocess.run([sys.executable, "-c", script], stdout=output, cwd=tmp_path, check=True)
        output.seek(0)
        assert json.load(output)["cases"] == 7
