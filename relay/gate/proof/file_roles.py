"""Tell the product's code from its tooling, and from documents, settings, styles and assets."""

import posixpath
import re

from relay.state.survey import is_source
from relay.workspace.repo import Change

_DOCUMENTATION = re.compile(
    r"(?i)(docs?|documentation|\.github|\.changeset)/.*|[^/]*\.(md|rst)"
    r"|(changes|changelog|history|news|authors|license|readme)[^/]*|\.git\w+|.*\.relay-bak-.*"
)
_TOOLING_FOLDER = re.compile(
    r"^tools?/|(^|/)(\.\w[^/]*|scripts?|docs?|examples?|bench\w*|build|dist|ci|migrations|alembic)/"
)
# Files that only set a tool up, whatever their language.
_TOOL_SETTINGS = re.compile(
    r"\..*|setup\.py|noxfile\.py|[gG]\w+file\.\w+|.*[.-](conf|config|min)\.\w+"
    r"|(Docker|Container)file\..*|.*\.gradle\.kts"
)
_SETTINGS_MODULE = re.compile(r"(^|[/._-])(settings|config)(/[^/]+|\.\w+)$")
# An ending that is not listed counts as code, so a language that relay does not know needs proof.
_NOT_CODE = """
    md mdx markdown rst adoc txt text pdf tex 1 po pot mo arb xlf strings
    json jsonc json5 yaml yml toml ini cfg conf config properties env xml plist csv tsv lock lockb
    mod sum in example sample template dist typed service tf tfvars hcl nix gradle csproj sln
    gemspec dockerfile webmanifest http patch
    html htm j2 jinja jinja2 tmpl tpl hbs mustache njk liquid twig mako ejs pug
    css scss sass less styl pcss map
    png jpg jpeg gif svg webp avif ico icns bmp woff woff2 ttf otf eot mp3 mp4 wav ogg webm zip gz
"""
_NOT_CODE_ENDINGS = frozenset(f".{ending}" for ending in _NOT_CODE.split())


def is_documentation(path: str) -> bool:
    return bool(_DOCUMENTATION.fullmatch(path)) and not ("/" not in path and is_source(path))


def is_tooling(path: str) -> bool:
    """Whether a file serves the project's developers, as a script or a migration does."""
    name = posixpath.basename(path)
    return bool(_TOOLING_FOLDER.search(path) or _TOOL_SETTINGS.fullmatch(name))


def is_a_settings_module(path: str) -> bool:
    """Whether a source file is named as settings are, such as `settings.py` or `config/db.ts`."""
    return bool(_SETTINGS_MODULE.search(path))


def is_code(path: str, *, is_executable: bool = False) -> bool:
    """Whether a file is source code, and not a document, a setting, a style or an asset."""
    name = posixpath.basename(path)
    ending = posixpath.splitext(name)[1].lower()
    if is_documentation(path) or ending in _NOT_CODE_ENDINGS:
        return False
    # Inside the source, `database.config.ts` is a module like any other.
    if _TOOL_SETTINGS.fullmatch(name) and "src" not in path.split("/"):
        return False
    return bool(ending) or is_executable


def changes_code(change: Change) -> bool:
    return is_code(change.path, is_executable="100755" in (change.old_mode, change.new_mode))
