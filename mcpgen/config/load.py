"""Reading mcp.yaml into a validated `Config`."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from mcpgen.config import document
from mcpgen.config.model import ConfigFile, Emit, Ignore, ServerConfig
from mcpgen.config.problems import Problem, suggest
from mcpgen.emit.naming import server_identifier
from mcpgen.errors import UsageError
from mcpgen.runtime.settings import Era, ServerSettings


@dataclass(frozen=True, kw_only=True)
class Config:
    """Paths are absolute, and servers go by their Python names."""

    path: Path
    package: str
    output: Path
    snapshots: Path
    skeleton: Path | None
    templates: Path | None
    emit: Emit
    client_name: str
    client_version: str
    fail_on: str
    ignore: list[Ignore]
    servers: dict[str, ServerConfig]

    @property
    def root(self) -> Path:
        return self.path.parent

    def server_name(self, typed: str) -> str:
        """The Python name of a server, from that name or the one in the file."""
        if (name := server_identifier(typed)) in self.servers:
            return name
        raise UsageError(
            f'{self.path.name} has no server "{typed}". {suggest(typed, self.servers)}'
        )

    def settings(self, server: str, era: Era | None = None) -> ServerSettings:
        """How to reach a server. Variables are left to be expanded on connecting."""
        entry = self.servers[server]
        return ServerSettings(
            name=server,
            endpoint=entry.endpoint,
            root=self.root,
            era=era,
            disabled=entry.disabled,
            connect_timeout=_shortest(entry.connect_timeout),
            timeout=_shortest(entry.timeout),
            max_result_bytes=entry.max_result_bytes,
            client_name=entry.client_name or self.client_name,
            client_version=entry.client_version or self.client_version,
            capabilities=tuple(sorted(set(entry.capabilities))),
        )


def _shortest(seconds: float) -> float:
    return int(seconds) if seconds == int(seconds) else seconds


def load_config(path: Path | str) -> Config:
    path = Path(path)
    location = path.parent.resolve() / path.name
    try:
        data = document.parse(path.read_bytes()).data
        file = ConfigFile.model_validate(data, context={"root": location.parent})
    except (OSError, Problem, ValidationError) as error:
        raise UsageError(f"{path}: {error}") from None
    members = dict(file) | {
        "output": file.output or location.parent / file.package,
        "servers": {server_identifier(n): s for n, s in sorted(file.servers.items())},
    }
    return Config(path=location, **members)
