import pytest


@pytest.fixture(scope="package")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("workspace")


@pytest.fixture(scope="package")
def client(serving, workspace):
    with serving(workspace, "--max-upload-mb", "1") as client:
        yield client


@pytest.fixture
def upload(client):
    def upload(name, content, to=client):
        return to.post("/api/files", files={"file": (name, content)}).raise_for_status().json()["id"]

    return upload
