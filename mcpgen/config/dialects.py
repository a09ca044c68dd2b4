"""What editors call a server's settings, turned into what mcp.yaml calls them."""

import os
import re
from functools import partial
from pathlib import Path
from typing import Any

from mcpgen.config.fields import switch
from mcpgen.config.problems import loosely
from mcpgen.config.texts import settings_of

SERVER_LISTS = ("servers", "mcpServers", "mcp_servers")
_KEYS = {
    "type": "transport",
    "transportType": "transport",
    "serverUrl": "url",
    "httpUrl": "url",
}
_TRANSPORTS = {
    **{name: name for name in ("stdio", "http", "sse", "websocket")},
    "streamablehttp": "http",
    "ws": "websocket",
}
_FILTERS = {
    "includeTools": "include",
    "excludeTools": "exclude",
    "disabledTools": "exclude",
}
# These say how an editor shows a server or asks its user, not how the server is reached.
_EDITORS_OWN = ("alwaysAllow", "autoApprove", "description", "dev", "gallery", "trust")
_EDITOR_VARIABLE = re.compile(
    r"(?<!\$)\$\{(?:env:(\w+)|(userHome|pathSeparator|/|workspaceFolder(?:Basename)?))\}"
)


def standardise(entry: dict[str, Any], root: Path, workspace: Path) -> dict[str, str]:
    """Change a server's entry in place. Returns, by new key, what the key was called.

    `root` is the config's folder, and `workspace` the folder that the editor had open.
    """
    renamed = {}
    for theirs, ours in _KEYS.items():
        if theirs in entry and ours not in entry:
            entry[ours] = entry.pop(theirs)
            renamed[ours] = theirs
    if isinstance(transport := entry.get("transport"), str):
        entry["transport"] = _TRANSPORTS.get(loosely(transport), transport)
    for theirs, ours in _FILTERS.items():
        tools = entry.get("tools") or {}
        if theirs in entry and isinstance(tools, dict) and ours not in tools:
            entry["tools"] = {**tools, ours: entry.pop(theirs)}
    enabled = switch(entry.get("enabled"))
    if enabled is not None and "disabled" not in entry:
        entry["disabled"] = not enabled
        del entry["enabled"]
    for key in _EDITORS_OWN:
        entry.pop(key, None)
    for setting in settings_of(entry):
        cwd = entry.get("cwd") if setting.place[0] in ("args", "env") else None
        translate = partial(_variable, root, workspace, str(cwd or "."))
        setting.replace(_EDITOR_VARIABLE.sub(translate, setting.text))
    return renamed


def relative(path: Path, start: Path) -> str:
    """The way from one folder to a path, which is absolute only across drives."""
    same_drive = path.drive == start.drive
    return Path(os.path.relpath(path, start) if same_drive else path).as_posix()


def _variable(root: Path, workspace: Path, cwd: str, match: re.Match[str]) -> str:
    if match[1]:
        return f"${{{match[1]}}}"
    if match[2] == "userHome":
        return "${HOME}" if match.start() else "~"
    if match[2] == "workspaceFolderBasename":
        return workspace.name
    if match[2] != "workspaceFolder":
        return "/"
    if cwd[0] in "~$" or Path(cwd).is_absolute() or "://" in match.string:
        return workspace.as_posix()
    return relative(workspace, root / cwd)
