import textwrap

import pytest

from mcpgen.config import load_config
from mcpgen.errors import UsageError


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Load text, or bytes, as mcp.yaml."""
    monkeypatch.chdir(tmp_path)

    def load(source):
        if isinstance(source, str):
            source = textwrap.dedent(source).lstrip("\n").encode()
        (tmp_path / "mcp.yaml").write_bytes(source)
        return load_config("mcp.yaml")

    return load


@pytest.fixture
def refusal(load):
    """The message that a config is refused with."""

    def refusal(source):
        with pytest.raises(UsageError) as caught:
            load(source)
        return str(caught.value)

    return refusal
