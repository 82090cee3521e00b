"""Which deployment to call. Each is read when it is used, so a client is safe at import time."""

import base64
import os
from dataclasses import dataclass, field

import httpx


@dataclass(frozen=True)
class Settings:
    given_url: str | None = None
    given_key: str | None = field(default=None, repr=False)
    given_secret: str | None = field(default=None, repr=False)

    @property
    def api_url(self) -> str:
        """What every route's path is added to."""
        text = _setting(self.given_url, "url", "HOOKWAIT_URL")
        try:
            url = httpx.URL(text)
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            raise ValueError("hookwait's URL must look like https://hookwait.example.com")
        return f"{str(url.copy_with(query=None, fragment=None)).rstrip('/')}/api/v1/webhooks"

    @property
    def authorization(self) -> dict[str, str]:
        key = _setting(self.given_key, "api_key", "HOOKWAIT_API_KEY")
        # httpx's own complaint about a bad header would quote the key.
        if not (key.isascii() and key.isprintable()):
            raise ValueError("The API key holds a line break or a character outside ASCII")
        return {"authorization": f"Bearer {key}"}

    @property
    def signing_key(self) -> bytes:
        secret = _setting(self.given_secret, "callback_secret", "HOOKWAIT_CALLBACK_SECRET")
        digits = secret.removeprefix("whsec_").rstrip("=")
        try:
            key = base64.b64decode(digits + "=" * (-len(digits) % 4), validate=True)
        except ValueError:
            key = b""
        if not key:
            raise ValueError("The callback secret must be whsec_ followed by base64")
        return key


def _setting(given: str | None, option: str, variable: str) -> str:
    value = (os.environ.get(variable, "") if given is None else given).strip()
    if not value:
        raise ValueError(f"Set {variable} in the environment, or pass {option}")
    return value
