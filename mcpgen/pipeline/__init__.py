"""The stages, joined as the commands need them. Each is imported only when it has work."""

from mcpgen.pipeline.package import (
    OutputState,
    Written,
    emit,
    inspect_output,
    is_current,
)
from mcpgen.pipeline.preview import catalog, client, losses, signatures
from mcpgen.pipeline.snapshots import committed, refresh, snapshot_path

__all__ = [
    "OutputState",
    "Written",
    "catalog",
    "client",
    "committed",
    "emit",
    "inspect_output",
    "is_current",
    "losses",
    "refresh",
    "signatures",
    "snapshot_path",
]
