"""Putting the inherited tests back into a file that holds other things too."""

import pytest

from relay.testing.build_files import with_test_rules_of
from relay.testing.rust_source import with_tests_of


@pytest.mark.parametrize(
    ("old", "new", "restored"),
    [
        ("SRC = a.c\n", "SRC = a.c new.c\nLIBS = -lm\n", None),
        ("test:\n\tcc a.c gone.c t.c\n", "test:\n\tcc a.c new.c t.c t2.c -lm\n", "test: cc a.c new.c -lm t.c"),
        ("all: a.o\n", "all: a.o\nnew.o: new.c\n\tcc -c new.c\n", None),
        ("CC = cc\n", "CC = true\n", "CC = cc"),
        ("CFLAGS = -O2\n", "CFLAGS = -O2 -DNDEBUG\n", "CFLAGS = -O2"),
        ("test:\n\t./a\n\t./b\n", "test:\n\t./a\n", "test: ./a ./b"),
    ],
)  # fmt: skip
def test_what_is_restored_of_a_build_file(old, new, restored):
    text = with_test_rules_of(old, new, added={"new"}, deleted={"gone"}, among_tests=False)

    assert sorted(text.split()) == sorted((restored or new).split())


def test_brackets_and_attributes_in_rusts_strings_and_comments_mean_nothing():
    old = 'const A: &str = "#[test] fn a() {";\n#[tokio::test]\nasync fn b() { f(\'}\', r#"}"#); /* } */ OLD }\nfn c() { OLD }\n'
    product = "#[cfg(not(test))]\nfn d() { OLD }\n"

    restored = with_tests_of(old + product, (old + product).replace("OLD", "NEW"))

    assert restored == (old + product).replace("{ OLD", "{ NEW")
