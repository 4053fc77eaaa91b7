import pytest


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "localhost:1", "origin": "http://localhost:1"}, 200),
        ({"host": "[::1]:1"}, 200),
        ({"host": "elsewhere.example"}, 403),
        ({"host": "localhost.elsewhere.example"}, 403),
        ({"host": "192.0.2.1"}, 403),
        ({"host": "[::"}, 403),
        ({"origin": "https://elsewhere.example"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "localhost:1", "origin": "http://localhost:2"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(client, headers, status):
    assert client.get("/api/files", headers=headers).status_code == status


def test_by_default_the_server_is_on_loopback_and_needs_no_token(client):
    assert (client.printed_address.host, client.printed_address.query) == ("127.0.0.1", b"")


@pytest.mark.parametrize("arguments", [("--host", "0.0.0.0"), ("--allow-host", "proxy.example")])
def test_a_server_that_others_can_reach_makes_up_a_token_and_demands_it(serving, tmp_path, arguments):
    with serving(tmp_path, *arguments) as client:
        token = client.printed_address.params["token"]
        assert len(token) >= 32
        assert client.get("/healthz").status_code == 200
        for path in ("/", "/api/files", "/openapi.json", "/static/page.js", "/?token=wrong"):
            assert client.get(path).status_code == 401
        assert client.get("/api/files", headers={"authorization": "Bearer wrong"}).status_code == 401
        bearer = {"authorization": f"Bearer {token}"}
        assert client.get("/api/files", headers=bearer).status_code == 200
        assert client.get("/api/files", headers=bearer | {"host": "elsewhere.example"}).status_code == 403
        assert "HttpOnly" in client.get("/", params={"token": token}).headers["set-cookie"]
        assert client.get("/api/files").status_code == 200  # By the cookie.


def test_a_chosen_token_holds_on_loopback_and_is_not_printed(serving, tmp_path):
    with serving(tmp_path, "--token", "sesame") as client:
        assert "sesame" not in str(client.printed_address)
        assert client.get("/api/files").status_code == 401
        assert client.get("/api/files", headers={"authorization": "Bearer sesame"}).status_code == 200
