"""Every server here is a mock on loopback. Other addresses are only ever the answer of a patched resolver."""

import contextlib
import socket
import threading

import pytest

from datagen import endpoint
from datagen.endpoint import Endpoint, Reply, check_url
from datagen.errors import UserError
from datagen.teacher import prompt
from tests.endpoints import MODEL, Raw, completion, serving

SECRET = "sk-very-secret"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv(endpoint.KEY, raising=False)
    monkeypatch.setattr(endpoint, "_RETRIES", 2)
    with serving(lambda passage: "返事") as running:
        yield running


def ask(url, **options):
    with contextlib.closing(Endpoint(url, MODEL, **options)) as client:
        return prompt.ask(client, "本文", 50)


def refusal(url, model=MODEL):
    with pytest.raises(UserError) as caught, contextlib.closing(Endpoint(url, model)) as client:
        client.check()
    assert SECRET not in str(caught.value) and "\n" not in str(caught.value)
    return str(caught.value)


def resolve_to(monkeypatch, *addresses):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", (each, 0)) for each in addresses])
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("connected"))


@pytest.mark.parametrize("address", ["203.0.113.5", "169.254.0.9", "172.32.0.1", "::ffff:203.0.113.5", "2001:db8::1"])
def test_a_host_with_any_address_that_is_not_private_needs_consent(monkeypatch, address):
    resolve_to(monkeypatch, "10.0.0.1", address)
    assert "--allow-public-host" in refusal("http://llm.invalid/v1")
    Endpoint("http://llm.invalid/v1", MODEL, allow_public_host=True).close()


def test_private_hosts_need_none(monkeypatch):
    resolve_to(monkeypatch, "10.1.2.3", "172.31.0.1", "192.168.0.7", "::1", "fd00::1", "::ffff:10.0.0.1")
    with contextlib.closing(Endpoint("http://llm.invalid/v1", MODEL)) as client:
        assert client.model == MODEL


def test_the_address_that_is_reached_is_checked_again(server, monkeypatch):
    with contextlib.closing(Endpoint(server.url, MODEL)) as client:
        monkeypatch.setattr(endpoint, "_PRIVATE", ())
        with pytest.raises(UserError, match="--allow-public-host"):
            client.check()
    assert not server.requests


@pytest.mark.parametrize(
    "url",
    [f"http://me:{SECRET}@a/v1", f"http://a/v1?key={SECRET}", SECRET, "a:80/v1", "http://a:b/v1", "http://a b/", ""],
)
def test_a_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(UserError) as caught:
        check_url(url, "--teacher")
    assert SECRET not in str(caught.value)


def test_no_redirect_is_followed_and_no_proxy_or_other_key_is_used(server, monkeypatch):
    with serving(str) as elsewhere:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, elsewhere.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_CUSTOM_HEADERS"):
            monkeypatch.setenv(name, f"X-Key: {SECRET}")
        assert ask(server.url) == Reply("返事", "", 500, 100)
        assert not any(SECRET in str(headers) or "Authorization" in headers for headers, _ in server.requests)
        server.instead = Raw(307, headers=[("Location", f"{elsewhere.url}/chat/completions")])
        assert "redirects" in refusal(server.url)
        assert not elsewhere.requests


def test_a_wrong_url_key_or_model_is_named(server, monkeypatch):
    assert "ends in /v1" in refusal(server.url.removesuffix("/v1"))
    assert "has no model mok; it serves mock, other:latest" in refusal(server.url, "mok")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        assert "cannot reach" in refusal(f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")
    server.key = "right"
    assert "ANAUME_API_KEY is not set" in refusal(server.url)
    monkeypatch.setenv(endpoint.KEY, SECRET)
    assert "refuses the key" in refusal(server.url)
    server.instead = Raw(500, f"no such key as {SECRET}")
    assert "HTTP 500 no such key as …" in refusal(server.url)
    server.instead = Raw(200, "<html>Sign in</html>")
    assert "not a chat completion" in refusal(server.url)
    monkeypatch.setenv(endpoint.KEY, f"{SECRET}\nmore")
    assert "line break" in refusal(server.url)
    monkeypatch.setenv(endpoint.KEY, "right\n")
    server.instead = None
    with contextlib.closing(Endpoint(server.url, "other")) as client:
        client.check()


@pytest.mark.parametrize("fault", [Raw(429), Raw(500), Raw(503), Raw(None), "silence"])
def test_a_passing_fault_is_retried(server, fault):
    over = threading.Event()

    def teach(_):
        if len(server.asked) > 1:
            return "返事"
        return str(over.wait()) if fault == "silence" else fault

    server.teach = teach
    assert ask(server.url, timeout=0.5 if fault == "silence" else 60).text == "返事"
    over.set()
    assert len(server.asked) >= 2


def test_a_lasting_fault_fails_one_request_unless_the_server_is_down(server):
    server.teach = lambda _: Raw(400, '{"error": {"message": "too long"}}')
    assert ask(server.url) == Reply("HTTP 400 too long", "failed")
    server.teach = lambda _: completion(None, "length")
    assert ask(server.url)[:2] == ("", "cut")
    for status, words in ((500, "fails to answer"), (429, "limiting the rate")):
        server.instead = Raw(status)
        with pytest.raises(UserError, match=words):
            ask(server.url)
