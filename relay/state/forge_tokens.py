"""Keep the forge's tokens from the programs that relay starts."""

import os

TOKEN_VARIABLES = (
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GITEA_TOKEN",
)
_withheld: dict[str, str] = {}


def withhold_tokens() -> None:
    """Take the tokens out of this process's environment, so that no child inherits them."""
    _withheld.update({name: os.environ.pop(name) for name in TOKEN_VARIABLES if name in os.environ})


def forge_tokens() -> dict[str, str]:
    """Return the token variables that relay was started with."""
    return _withheld | {name: os.environ[name] for name in TOKEN_VARIABLES if name in os.environ}
