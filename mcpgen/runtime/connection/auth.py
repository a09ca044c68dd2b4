"""The SDK's authentication providers, set up from a server's settings."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
from mcp.client import oauth

from ..settings import Bearer, ClientCredentials, OAuth, Remote, ServerSettings
from .http_client import Through
from .tls import tls_context
from .variables import SetupError


@contextmanager
def _checked() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise SetupError(f'its "auth" cannot be used: {error}') from None


@_checked()
def provider(remote: Remote, settings: ServerSettings) -> httpx2.Auth | None:
    match remote.auth:
        case Bearer(token=token):
            return oauth.BearerAuth(token.strip())
        case ClientCredentials() as grant:
            return oauth.ClientCredentialsAuth(
                remote.url,
                issuer=grant.issuer,
                client_id=grant.client_id,
                client_secret=grant.client_secret,
                scopes=list(grant.scopes),
                http_client_factory=_clients(remote, settings),
            )
        case OAuth() as login:
            return user_auth(remote, login, settings)
        case own:
            return own


@_checked()
def user_auth(remote: Remote, login: OAuth, settings: ServerSettings) -> oauth.UserAuth:
    """The stored login for a URL. It refreshes its tokens by itself."""
    client = None
    if login.client_id is not None:
        if login.issuer is None:
            raise SetupError(
                "an OAuth client_id needs the issuer that it is registered with"
            )
        client = oauth.RegisteredClient(
            issuer=login.issuer,
            client_id=login.client_id,
            client_secret=login.client_secret,
        )
    port = login.callback_port
    server = oauth.ServerSettings(
        client=client,
        issuer=login.issuer,
        scopes=list(login.scopes) or None,
        redirect_uri=None if port is None else f"http://127.0.0.1:{port}/callback",
        allow_fixed_redirect_uri=port is not None
        or login.client_metadata_url is not None,
    )
    app = oauth.OAuthApp(
        settings.client_name,
        store=oauth.FileOAuthStore(token_folder(), encryption_key=None),
        authorization_handler=oauth.authorize_in_browser if may_ask(login) else None,
        client_metadata_url=login.client_metadata_url,
        server_settings={remote.url: server},
        http_client_factory=_clients(remote, settings),
    )
    return app.auth(remote.url, user_id="local")


def _clients(
    remote: Remote, settings: ServerSettings
) -> Callable[[], httpx2.AsyncClient]:
    """The authorization server is reached with the same certificates, and none of the headers."""
    if own := remote.http_client:
        return lambda: httpx2.AsyncClient(
            transport=Through(own, auth=httpx2.Auth()), trust_env=False
        )
    context = tls_context(remote, settings.root)
    return lambda: httpx2.AsyncClient(verify=context or True)


def may_ask(login: OAuth) -> bool:
    if login.interactive is not None:
        return login.interactive
    return all(
        stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr)
    )


def token_folder() -> Path:
    """The SDK creates it, and the file in it, for the owner only."""
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(state) / "mcpgen"
