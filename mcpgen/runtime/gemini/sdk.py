"""google-genai, which is optional.

The comments let type checkers pass without it. Only modules are imported, and in this form,
because pyright lets nothing else that it could not find be imported onwards.
"""

import google.genai.client as genai_client  # type: ignore[import-not-found,import-untyped,unused-ignore]
import google.genai.live as genai_live  # type: ignore[import-not-found,import-untyped,unused-ignore]
import google.genai.types as types  # type: ignore[import-not-found,import-untyped,unused-ignore]  # noqa: PLR0402

__all__ = ["genai_client", "genai_live", "types"]
