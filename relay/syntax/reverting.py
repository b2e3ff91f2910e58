"""Put the old text of some functions back into a file that otherwise stays new."""

from collections.abc import Mapping

from relay.syntax.definitions import Definition, with_decorators
from relay.syntax.inserting import unchecked
from relay.syntax.source import Source, ancestors


def reverted(source: Source, old_versions: Mapping[Definition, Definition]) -> bytes:
    """`old_versions` may hold the functions of other files too."""
    old_texts = {
        with_decorators(new.node): with_decorators(old.node).text or b""
        for new, old in old_versions.items()
        if new.source == source
    }
    outermost = [node for node in old_texts if old_texts.keys().isdisjoint(ancestors(node))]
    content = source.content
    for node in sorted(outermost, key=lambda node: node.start_byte, reverse=True):
        content = content[: node.start_byte] + old_texts[node] + content[node.end_byte :]
    return unchecked(source, content)
