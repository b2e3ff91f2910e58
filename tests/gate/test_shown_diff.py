"""A diff hides secret values, and leaves out no file."""

import pytest
from support import TOKEN

PASSWORD = "hunter" + "2x"
ARMOUR = "-----BEGIN RSA " + "PRIVATE KEY-----"
FILLER = "".join(f"# line {number} of the notes\n" for number in range(20))


def reviewed(project, before, after):
    """Return what `relay review T1` shows of a change, held or not."""
    project.ok("task", "add", "One")
    project.commit({**before, ".gitignore": ""})
    project.ok("claim", "T1")
    for name in before.keys() - after.keys():
        (project / name).unlink()
    project.write(after)
    said = project.done().text
    return project.ok("review", "T1"), said


@pytest.mark.parametrize(
    ("name", "old", "shown"),
    [
        (".npmrc", f"//host/:_authToken={PASSWORD}\n", "ignore-scripts=false"),
        (".npmrc", "fund=false\n", "//host/:_authToken=${NPM_TOKEN}"),
        ("secrets.tf", f'password = "{PASSWORD}"\n', 'principals = ["*"]'),
        (".env.development", f"DB={PASSWORD}\n", "API_URL=https://api.test/v2"),
        (".env.development", f"\ufeffPASSWORD={PASSWORD}\r\n", "DEBUG=true"),
        ("secrets.tf", f"password = <<EOT\n{PASSWORD}\nEOT\n", "size = 1"),
        ("secrets.tf", f'api_keys = [\n  "{PASSWORD}",\n]\n', "size = 1"),
        (".env", f'PASSPHRASE="first line\nthen {PASSWORD} too"\n', "SIZE=1"),
        ("secrets.toml", f'password = """\nit is {PASSWORD}\n"""\n', "size = 1"),
        ("secrets.tf", f'password = join("", ["A{PASSWORD}26"])\n', "size = 1"),
        ("secrets.tf", "policy = <<EOT\n", '"Action": ["s3:GetObject", "secretsmanager:Get"]'),
        (".env", f'PASSWORD="another one" # was {PASSWORD}\n', "SIZE=1"),
        (".env", f'PASSWORD="another one"{PASSWORD}\n', "SIZE=1"),
        (".netrc", f"machine a login me password {PASSWORD}\n", "machine b login you"),
        ("secrets.yml", f"passwords:\n{FILLER}  - {PASSWORD}\n", "region: north"),
        ("secrets.yml", f"password: {PASSWORD}\n{FILLER}", "region: north"),
        ("secrets.yml", f'password: "a\\"{PASSWORD}"\n', "region: north"),
    ],
)
def test_a_change_is_shown_and_the_credential_beside_it_is_not(project, name, old, shown):
    text, said = reviewed(project, {name: old}, {name: f"{old}{shown}\n"})
    assert f"\n+{shown}\n" in text and PASSWORD not in text + said


def test_a_changed_credential_shows_as_a_changed_line(project):
    text, _ = reviewed(project, {".env": "PASSWORD=first-one\n"}, {".env": "PASSWORD=other-one\n"})
    assert "-PASSWORD=[a credential, hidden]\n+PASSWORD=[a credential, hidden]\n" in text


def test_a_file_that_is_renamed_to_a_harmless_name_still_hides_its_values(project):
    old = f"{FILLER}PASSWORD={PASSWORD}\n"
    text, said = reviewed(project, {".env": old}, {"src/settings.txt": f"{old}DEBUG=true\n"})
    assert "rename from .env" in text and "+DEBUG=true" in text and PASSWORD not in text + said


def test_a_private_key_is_named_with_no_line_of_it(project):
    text, said = reviewed(project, {"a.txt": "a"}, {"a.txt": "a", "id_rsa": f"{ARMOUR}\nshort\n"})
    assert "+++ b/id_rsa" in text and "short" not in text + said


def test_work_that_is_held_for_a_secret_shows_its_other_files_too(project):
    work = {"a.txt": "changed\n", "src/app.py": f'KEY = "{TOKEN}"\n'}
    text, _ = reviewed(project, {"a.txt": "a\n"}, work)
    assert "+changed" in text and "+KEY = " in text and TOKEN not in text


def test_a_change_is_shown_on_the_line_that_has_a_quoted_credential(project):
    line = 'db = {{ password = "' + PASSWORD + '", public = {} }}\n'
    before, after = ({"secrets.tf": line.format(value)} for value in ("false", "true"))
    text, _ = reviewed(project, before, after)
    assert '+db = { password = "[a credential, hidden]", public = true }' in text


def test_a_character_that_reorders_code_is_not_passed_to_the_terminal(project):
    text, _ = reviewed(project, {"src/a.py": "a = 1\n"}, {"src/a.py": "a = 1  # \u202e2\n"})
    assert "+a = 1  # ?2" in text
