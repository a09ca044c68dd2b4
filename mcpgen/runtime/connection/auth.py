"""The SDK's authentication providers, set up from a server's settings."""

from __future__ import annotations

import os
import sys
from pathlib import Path

import httpx2
from mcp.client import oauth

from ..settings import Bearer, ClientCredentials, OAuth, Remote, ServerSettings
from .variables import SetupError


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
            )
        case OAuth() as login:
            return user_auth(remote.url, login, settings.client_name)
        case own:
            return own


def user_auth(url: str, login: OAuth, client_name: str) -> oauth.UserAuth:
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
        client_name,
        store=oauth.FileOAuthStore(token_folder(), encryption_key=None),
        authorization_handler=oauth.authorize_in_browser if may_ask(login) else None,
        client_metadata_url=login.client_metadata_url,
        server_settings={url: server},
    )
    return app.auth(url, user_id="local")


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
