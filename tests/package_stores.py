"""Packages to publish, and stores that already hold some."""

import hashlib
import json


def package(id, version="1.0.0", files=None, **fields):
    declared = {"id": id, "version": version, "description": f"About {id}", **fields}
    return {"handoff.json": json.dumps(declared), **(files or {"a.txt": f"{id} {version}"})}


def plant(store, id, version="1.0.0", files=None, created="2026-01-01T00:00:00.000Z", **fields):
    """Write a package as step-by-step-handoff-mcp did: unpinned, and with no index."""
    contents = {path: text.encode() for path, text in (files or {"a.txt": id + version}).items()}
    listed = [
        {"path": p, "size": len(c), "hash": hashlib.sha256(c).hexdigest()}
        for p, c in contents.items()
    ]
    store.write({f"blobs/{one['hash']}": contents[one["path"]] for one in listed})
    stored = {
        "id": id,
        "version": version,
        "description": f"About {id}",
        "tags": [],
        "deps": [],
        **fields,
    }
    stored |= {
        "type": id.split("/")[0],
        "files": listed,
        "provenance": {"author": "old", "created": created},
    }
    store.write({f"packages/{id}/{version}.json": json.dumps(stored, indent=2)})
