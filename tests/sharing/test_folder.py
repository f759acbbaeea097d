"""Exports as folders, and at https addresses on 127.0.0.1."""

import http.server
import ssl
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest
import trustme

from helpers import flip_a_bit, snapshot, zero
from zero.sharing.download import direct_address


@pytest.fixture
def folder(trained):
    assert zero("export", "first", "--format", "dir", "--json").json["file"] == "first-4"
    return Path("first-4")


class Handler(http.server.SimpleHTTPRequestHandler):
    """The working folder, and a few addresses that misbehave."""

    def do_GET(self):
        port = self.server.server_port
        headers = {
            "/moved.zero": {"Location": "/my%20agent.zero"},
            "/plain.zero": {"Location": f"http://127.0.0.1:{port}/my%20agent.zero"},
            "/huge.zero": {"Content-Length": 2**40},
            "/cut.zero": {"Content-Length": 1000},
        }.get(self.path)
        if headers is None:
            return super().do_GET()
        self.send_response(302 if "Location" in headers else 200)
        self.send_header(*headers.popitem())
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def site(folder, monkeypatch):
    zero("export", "first", "-o", "my agent.zero")
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path("authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", "authority.pem")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"https://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_folder_has_a_card_with_the_curve_and_can_be_imported(folder):
    card = (folder / "README.md").read_text()
    assert card.startswith("---\nlibrary_name: zero-arena\n") and "](curve.svg)" in card
    assert sum(each.tag.endswith("circle") for each in ElementTree.parse(folder / "curve.svg").iter()) == 3
    (folder / "README.md").write_text("Edited by its owner.")
    assert zero("import", folder, "--home", "other", "--json").json == {
        "agent": "first@4",
        "game": "tictactoe",
        "new": True,
    }
    flip_a_bit(folder / "weights.safetensors")
    assert "first-4 is damaged" in zero("import", folder).err


def test_it_replaces_an_export_and_nothing_else(folder):
    (folder / ".gitattributes").write_text("kept")
    assert zero("export", "first@1", "--format", "dir", "-o", folder).status == 0
    assert "# first@1" in (folder / "README.md").read_text() and (folder / ".gitattributes").read_text() == "kept"
    (folder / "manifest.json").write_text("{}")
    before, refused = snapshot(folder), zero("export", "--format", "dir", "-o", folder)
    assert refused.status == 2 and "has its own" in refused.err and snapshot(folder) == before


@pytest.mark.parametrize("path", ["my agent.zero", "moved.zero", "first-4", "first-4/#card"])
def test_a_file_or_a_folder_is_fetched(site, trained, path):
    assert zero("import", f"{site}/{path}", "--home", "other", "--json").json["agent"] == "first@4"
    assert not zero("import", "my agent.zero", "--home", "other", "--json").json["new"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("no.zero", "HTTP 404"),
        ("", "HTTP 404"),
        ("plain.zero", "not https"),
        ("huge.zero", "too large"),
        ("cut.zero", "cut short"),
    ],
)
def test_a_failed_fetch_names_the_address_and_leaves_nothing(site, path, cause):
    refused = zero("import", f"{site}/{path}", "--home", "other")
    assert refused.status == 1 and cause in refused.err and site in refused.err and not Path("other").exists()


def test_an_unknown_certificate_is_refused(site, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate verify failed" in zero("import", f"{site}/first-4").err


@pytest.mark.parametrize(
    ("page", "files"),
    [
        ("me/agent", "me/agent/resolve/main"),
        ("me/agent/tree/v2/small", "me/agent/resolve/v2/small"),
        ("me/agent/blob/main/a.zero", "me/agent/resolve/main/a.zero"),
        ("me/agent/resolve/main/a.zero?download=true", "me/agent/resolve/main/a.zero?download=true"),
    ],
)
def test_a_page_of_hugging_face_stands_for_its_files(page, files):
    assert direct_address(f"https://huggingface.co/{page}") == f"https://huggingface.co/{files}"
