"""A model behind an OpenAI-compatible server: messages in, text out.

Text goes only to the URL that was given. No proxy is used, no redirect is followed, and a public host needs consent.
The key is read where the request is made, so it is in no config and never travels to a worker.
"""

import contextlib
import ipaddress
import os
import re
import socket
import ssl
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from datagen.errors import UserError

KEY = "ANAUME_API_KEY"
CUT, FAILED = "cut", "failed"
_RETRIES = 8  # the waits between them double from 0.5 s to 8 s, or are what the server asks for
_CONNECT_SECONDS, _LISTING_SECONDS = 10, 30
# Not `is_private`, which also takes link-local addresses, and with them a cloud's metadata service.
_PRIVATE = ("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "::1/128", "fc00::/7")
_ABOUT_ONE_REQUEST = (400, 408, 413, 422)
_BROKEN_OFF = ("abort", "error", "content_filter")  # as a `finish_reason`

Messages = Sequence[Mapping[str, str]]
GREETING: Messages = [{"role": "user", "content": "こんにちは"}]  # it has none of the user's text


class Reply(NamedTuple):
    text: str
    fault: str = ""  # CUT at the limit of tokens; or FAILED, and then the text is the server's complaint
    prompt_tokens: int = 0
    tokens: int = 0


def check_url(url: str, flag: str) -> None:
    """No message quotes a URL that is refused, since it may hold a secret."""
    if re.search("[@?#]", url):
        raise UserError(f"{flag} would be stored with the run, so it takes no user, password or query; set {KEY}")
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not re.fullmatch(r"[!-\[\]-~]+", url):
        raise UserError(f"{flag} takes the URL of an OpenAI-compatible server, such as http://localhost:8000/v1")


def is_private(address: str) -> bool:
    parsed = ipaddress.ip_address(address)
    parsed = getattr(parsed, "ipv4_mapped", None) or parsed
    return any(parsed in ipaddress.ip_network(each) for each in _PRIVATE)


class Endpoint:
    """Threads may share one. Make it in the process that uses it, and close it."""

    def __init__(self, url: str, model: str, allow_public_host: bool = False, timeout: float = 600) -> None:
        import httpx2  # these take a second, and the options import this module
        import openai

        self.url, self.model, self._allow_public_host = url, model, allow_public_host
        self._key = os.environ.get(KEY, "").strip()
        if not re.fullmatch("[ -~]*", self._key):
            raise UserError(f"{KEY} holds a line break or a character that is not ASCII; set it again")
        if not allow_public_host:
            for address in self._addresses():
                self._refuse_public(address)
        http = httpx2.Client(
            trust_env=False,
            follow_redirects=False,
            verify=ssl.create_default_context(),  # which knows a company's own authority, and SSL_CERT_FILE
            limits=httpx2.Limits(max_connections=None),
            event_hooks={"request": [self._prepare]},
        )
        limit = httpx2.Timeout(timeout, connect=_CONNECT_SECONDS)
        self._client = openai.OpenAI(base_url=url, api_key="-", http_client=http, timeout=limit, max_retries=_RETRIES)

    def close(self) -> None:
        self._client.close()

    def check(self, schema: Mapping[str, Any] | None = None) -> None:
        """Refuse a wrong URL, key or model name. It sends none of the user's text."""
        with self._explained():
            served = self._served()
            if not served or self._is_among(served):
                self._greet(schema)
                served = served or self._served()  # it may have been loading its model
        if served and not self._is_among(served):  # llama.cpp would answer to any name
            raise UserError(f"{self.url} has no model {self.model}; it serves {self._quoted(', '.join(served))}")

    def reply(
        self, messages: Messages, max_tokens: int, temperature: float = 0, schema: Mapping[str, Any] | None = None
    ) -> Reply:
        """A request that keeps failing while the server answers others is FAILED. Any other failure is an error."""
        import openai

        with self._explained():
            try:
                return self._complete(messages, max_tokens, temperature, schema)
            except (openai.APITimeoutError, openai.APIStatusError, _NoCompletion) as error:
                status = getattr(error, "status_code", 500)
                if status < 500 and status not in _ABOUT_ONE_REQUEST:
                    raise
                self._greet(schema)
                return Reply(self._complaint(error), FAILED)

    def _greet(self, schema: Mapping[str, Any] | None) -> None:
        self._complete(GREETING, 1, 0, schema)

    def _complete(
        self, messages: Messages, max_tokens: int, temperature: float, schema: Mapping[str, Any] | None
    ) -> Reply:
        request: dict[str, Any] = {"messages": messages, "max_tokens": max_tokens, "temperature": temperature}
        if schema:
            named = {"name": "reply", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": named}
        try:
            found = self._client.chat.completions.create(model=self.model, **request)
            choice = found.choices[0]
            text = (choice.message.content or "").encode(errors="replace").decode()  # JSON can hold half a character
            used = [int(getattr(found.usage, name, 0) or 0) for name in ("prompt_tokens", "completion_tokens")]
        except (AttributeError, LookupError, TypeError, ValueError):
            raise _NoCompletion("its answer is not a chat completion") from None
        if choice.finish_reason in _BROKEN_OFF:
            raise _NoCompletion(f"it broke off its reply: {choice.finish_reason}")
        return Reply(text, CUT if choice.finish_reason == "length" else "", *used)

    def _served(self) -> list[str]:
        """Empty if the server does not tell. It is not retried, so that a wrong URL is refused at once."""
        import openai

        try:
            listing = self._client.with_options(max_retries=0, timeout=_LISTING_SECONDS).models.list()
            return [str(each.id) for each in listing.data]
        except (openai.APIStatusError, AttributeError, TypeError, ValueError):
            return []

    def _is_among(self, served: Sequence[str]) -> bool:
        return self.model in served or f"{self.model}:latest" in served  # as Ollama lists it

    def _addresses(self) -> list[str]:
        host = urlsplit(self.url).hostname
        try:
            return [str(each[4][0]) for each in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
        except (OSError, UnicodeError):
            raise UserError(f"cannot find the host of {self.url}; check its spelling") from None

    def _refuse_public(self, address: str) -> None:
        if not self._allow_public_host and not is_private(address):
            raise UserError(
                f"{self.url} is at {address}, which is neither loopback nor private; "
                "if your text may go there, pass --allow-public-host"
            )

    def _prepare(self, request: Any) -> None:
        """The headers are made anew, since the library fills them from OPENAI_ variables meant for another server."""
        request.headers.clear()
        request.headers.update({"Host": request.url.netloc.decode(), "User-Agent": "anaume"})
        if request.content:
            request.headers.update({"Content-Type": "application/json", "Content-Length": str(len(request.content))})
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        request.extensions["trace"] = self._check_peer

    def _check_peer(self, event: str, details: Mapping[str, Any]) -> None:
        """Before a new connection carries anything, since a name may come to stand for another address."""
        if event == "connection.connect_tcp.complete":
            stream = details["return_value"]
            try:
                self._refuse_public(stream.get_extra_info("server_addr")[0])
            except UserError:
                stream.close()
                raise

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        import openai

        try:
            yield
        except (openai.APIError, _NoCompletion) as error:
            if isinstance(error.__cause__, UserError):
                raise error.__cause__ from None
            raise UserError(self._explanation(error)) from None

    def _explanation(self, error: Exception) -> str:
        status, complaint = getattr(error, "status_code", 0), self._complaint(error)
        if status in (401, 403):  # their text may quote a part of the key
            cause = f"refuses the key in {KEY}" if self._key else f"wants a key, and {KEY} is not set"
            return f"{self.url} {cause} (HTTP {status}); set it in the environment, on a cluster in that of each worker"
        if 300 <= status < 400:
            return f"{self.url} redirects elsewhere (HTTP {status}), which is never followed; give the final URL"
        if status == 429:
            return f"{self.url} keeps limiting the rate ({complaint}); try later, or with fewer requests at a time"
        if status in (404, 405) or isinstance(error, _NoCompletion):
            return f"{self.url} does not serve {self.model} ({complaint}); check the name, and that the URL ends in /v1"
        if status:
            return f"{self.url} fails to answer ({complaint}); see the server's log"
        return f"cannot reach {self.url} ({complaint}); check the URL, and that the server is running"

    def _complaint(self, error: Exception) -> str:
        if not (status := getattr(error, "status_code", 0)):
            return self._quoted(str(error.__cause__ or "") or str(error))
        body = getattr(error, "body", None) or ""
        return f"HTTP {status} {self._quoted(str(body.get('message', body) if isinstance(body, dict) else body))}"

    def _quoted(self, text: str) -> str:
        """What a server said, as one short line without the key."""
        line = " ".join((text.replace(self._key, "…") if self._key else text).split())
        return line[:300].encode(errors="replace").decode()


class _NoCompletion(Exception):
    """Something else answers at the URL, such as a web page."""
