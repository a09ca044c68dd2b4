"""google-genai, which is optional. The comments let type checkers pass without it."""

from google.genai import Client, types  # type: ignore[import-not-found,import-untyped,unused-ignore]
from google.genai.client import AsyncClient  # type: ignore[import-not-found,import-untyped,unused-ignore]
from google.genai.live import AsyncSession  # type: ignore[import-not-found,import-untyped,unused-ignore]

__all__ = ["AsyncClient", "AsyncSession", "Client", "types"]
