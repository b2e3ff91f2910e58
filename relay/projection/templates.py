"""Find and render templates. A project's `.relay/templates/` overrides the built-in ones."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from relay.errors import RelayError
from relay.state import layout
from relay.state.project import Project

if TYPE_CHECKING:
    from jinja2 import Template


def data_folder(name: str) -> Path:
    """`templates` or `presets`: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parent.parent
    installed = package / "_data" / name
    return installed if installed.is_dir() else package.parent / name


def override(project: Project, name: str) -> str | None:
    folder = layout.TEMPLATES
    return project.text(f"{folder}/{name}.j2") or project.text(f"{folder}/{name}")


def render(project: Project, name: str, **values: Any) -> str:
    source = override(project, name) or built_in(name, project.language)
    return render_source(source, name, name=project.name, **values)


def built_in(name: str, language: str = "en") -> str:
    folder = data_folder("templates")
    translated = folder / language / f"{name}.j2"
    return (translated if translated.exists() else folder / f"{name}.j2").read_text("utf-8")


def render_source(source: str, label: str, /, **values: Any) -> str:
    from jinja2 import TemplateError

    try:
        return _compile(source, label.endswith(".html")).render(values)
    except (TemplateError, TypeError, ArithmeticError, RecursionError) as error:
        line = f":{error.lineno}" if hasattr(error, "lineno") else ""
        raise RelayError(
            f"The template {label}{line} cannot be rendered: {error}.",
            f"Correct it in {layout.TEMPLATES}/ or the preset, or delete it.",
        ) from None


@lru_cache(maxsize=32)
def _compile(source: str, html: bool) -> "Template":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    environment = SandboxedEnvironment(
        undefined=StrictUndefined,
        autoescape=html,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.from_string(source)
