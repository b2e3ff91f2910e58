"""Copying packages by difference."""

import os

import pytest
from support import Folder, posix_only

from relay.workspace.mirror import fingerprint, mirror
from relay.workspace.relocation import Relocation

pytestmark = posix_only


@pytest.fixture
def source(tmp_path):
    source = Folder(tmp_path.resolve() / "shop/packages")
    source.write({"a/index.js": "one", "a/lib/deep.js": "two", "b/index.js": "three"})
    return source


def copy_of(source, name="copy"):
    top = source.path.parent.with_name(name)
    mirror(source.path, top / "packages", Relocation({str(source.path.parent): str(top)}))
    return Folder(top / "packages")


@pytest.mark.parametrize(
    "damage",
    [
        "printf eno > a/index.js",
        "rm -r a/lib",
        "mkdir -p c/d; touch c/d/extra",
        "rm -r b; touch b",
        "rm b/index.js; mkdir b/index.js",
        "rm -r a; ln -s ../../shop/packages/b a",
        "chmod +x a/index.js; chmod -w a",
    ],
)
def test_a_used_copy_becomes_equal_to_its_source_again(source, damage):
    before = source.contents()
    copy_of(source).shell(damage)

    copy = copy_of(source)

    assert copy.contents() == source.contents() == before
    assert not os.access(copy / "a/index.js", os.X_OK) and not (copy / "a").is_symlink()


def test_only_what_differs_is_written_and_nothing_is_hard_linked(source):
    first = (copy_of(source) / "a/index.js").stat()
    source.write({"b/index.js": "newer"})

    copy = copy_of(source)

    again = (copy / "a/index.js").stat()
    assert (again.st_ino, again.st_ctime_ns, again.st_nlink) == (first.st_ino, first.st_ctime_ns, 1)
    assert copy.read("b/index.js") == "newer"


def test_files_of_one_size_and_an_archives_time_are_told_apart(source):
    os.utime(source / "a/index.js", (500, 500))
    copy = copy_of(source)
    copy.write({"a/index.js": "eno"})
    os.utime(copy / "a/index.js", (500, 500))

    assert copy_of(source).read("a/index.js") == "one"


def test_links_and_launchers_lead_into_the_copy(source, tmp_path):
    top = source.path.parent
    (source / "relative").symlink_to("../apps/web")
    (source / "absolute").symlink_to(top / "apps/web")
    (source / "outside").symlink_to("../../library")
    source.write(
        {"shop.pth": f"{top}/src\n{top}.old/src\n", "bin/tool": f"#!{top}/packages/bin/python\n"}
    )
    (source / "bin/python").symlink_to("/bin/echo")

    copy = copy_of(source, "deeper and with spaces")

    new_top = copy.path.parent
    assert (copy / "relative").resolve() == (copy / "absolute").resolve() == new_top / "apps/web"
    assert (copy / "outside").resolve() == tmp_path.resolve() / "library"
    assert copy.read("shop.pth") == f"{new_top}/src\n{top}.old/src\n"
    assert copy.run(copy / "bin/tool").out == f"{copy / 'bin/tool'}\n"


@pytest.mark.parametrize("quote", ["", '"', "'"])
def test_an_activation_script_works_in_a_folder_with_spaces(source, quote):
    source.write({"bin/activate": f"VIRTUAL_ENV={quote}{source.path}{quote}\n"})
    copy = copy_of(source, "with spaces")
    assert copy.shell('. bin/activate; echo "$VIRTUAL_ENV"').out == f"{copy.path}\n"


def test_a_fingerprint_follows_the_packages_and_not_their_caches(source):
    paths = [str(source.path)]
    first = fingerprint(paths)
    source.write({".cache/babel": "x", "a/__pycache__/a.pyc": "x"})
    assert fingerprint(paths) == first
    source.write({"a/lib/deep.js": "changed"})
    assert fingerprint(paths) != first
