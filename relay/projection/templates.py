"""Find and render templates. A project's `.relay/templates/` overrides the built-in ones."""

from pathlib import Path
from typing import Any

from relay.errors import RelayError
from relay.state import layout
from relay.state.view import ProjectView


class BrokenTemplate(RelayError):
    """A template that is not relay's own cannot be rendered."""


def data_folder(name: str) -> Path:
    """Return the folder `templates` or `presets`, in a wheel or in a checkout."""
    package = Path(__file__).parent.parent
    installed = package / "_data" / name
    if installed.is_dir():
        return installed
    return package.parent / name


def override(project: ProjectView, name: str) -> str | None:
    """The project's own version of a template, if it has one."""
    folder = layout.TEMPLATES
    return project.text(f"{folder}/{name}.j2") or project.text(f"{folder}/{name}")


def render(project: ProjectView, name: str, **values: Any) -> str:
    if source := override(project, name):
        return render_foreign(source, name, name=project.name, **values)
    return render_source(built_in(name, project.language), name, name=project.name, **values)


def built_in(name: str, language: str = "en") -> str:
    """The text of one of relay's templates, in English if it has no translation."""
    folder = data_folder("templates")
    path = folder / language / f"{name}.j2"
    if not path.exists():
        path = folder / f"{name}.j2"
    return path.read_text("utf-8")


def render_source(source: str, label: str, /, **values: Any) -> str:
    """Render one of relay's own templates."""
    from relay.projection import sandbox

    return sandbox.render_trusted(source, values, html=label.endswith(".html"))


def render_foreign(source: str, label: str, /, **values: Any) -> str:
    """Render a project's or a preset's template, in bounded time and memory."""
    from relay.projection import sandbox

    try:
        return sandbox.render_untrusted(source, values, html=label.endswith(".html"))
    except sandbox.TemplateFault as fault:
        line = f":{fault.line}" if fault.line else ""
        raise BrokenTemplate(
            f"The template {label}{line} cannot be rendered: {fault}.",
            f"Correct it in {layout.TEMPLATES}/ or the preset, or delete it.",
        ) from None
