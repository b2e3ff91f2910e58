import sys

import relay
from relay import render


def test_every_public_result_has_a_renderer():
    for name in relay.__all__:
        value = getattr(relay, name)
        if not isinstance(value, type) or value in (relay.Result, relay.Payload):
            continue
        if issubclass(value, relay.Result):
            renderer = render._renderer_for(object.__new__(value))
            assert renderer.__annotations__["result" if name != "Briefing" else "facts"] == name


def test_only_the_renderer_that_is_used_is_imported(project):
    script = (
        "import sys, relay; from relay import render; "
        "render.as_text(relay.list_tasks('.')); print(*sys.modules)"
    )

    loaded = project.run(sys.executable, "-c", script).out.split()

    renderers = {name for name in loaded if name.startswith("relay.render.")}
    assert renderers == {"relay.render.tasks", "relay.render.words"}
