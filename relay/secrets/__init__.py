"""Recognise secrets by file name, shape and value. Nothing offered here ever returns a secret."""

from relay.secrets.diffs import redact_diff
from relay.secrets.free_text import redact_freely
from relay.secrets.judge import Content, in_bytes, in_file
from relay.secrets.known import KnownSecrets
from relay.secrets.named_files import redact_named_file
from relay.secrets.names import SOURCE_SUFFIXES, has_secret_name
from relay.secrets.shapes import find, redact, without_password

__all__ = [
    "EXCUSE",
    "SOURCE_SUFFIXES",
    "Content",
    "KnownSecrets",
    "find",
    "has_secret_name",
    "in_bytes",
    "in_file",
    "redact",
    "redact_diff",
    "redact_freely",
    "redact_named_file",
    "without_password",
]

EXCUSE = "relay:secret-ok"
