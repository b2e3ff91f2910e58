"""Small applications with installed packages, and packages that install with no network."""

import io
import json
import sys
import tarfile
import zipfile

from support import need

# Like the usual build backends, it records the folder of an editable install in a .pth file.
_BACKEND = """\
import os, zipfile
def build_editable(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(f"{folder}/shop-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("shop.pth", os.path.abspath("src") + "\\n")
        wheel.writestr("shop-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n")
        wheel.writestr("shop-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("shop-1.dist-info/RECORD", "")
    return "shop-1-py3-none-any.whl"
"""
_PYPROJECT = """\
[build-system]
requires = []
build-backend = "backend"
backend-path = ["tools"]

[project]
name = "shop"
version = "1"
requires-python = ">=3.9"
dependencies = ["old"]
"""


def offline_packages(folder, monkeypatch):
    """Make `old` and `step` for npm and for Python, and keep every installer to those."""
    folder.mkdir()
    for name, value in (("old", 0), ("step", 1)):
        _write_tarball(folder, name, value)
        _write_wheel(folder, name, value)
    for name, value in {
        "PACKAGES": folder,
        "CI": "true",  # Installers are stricter there, and a test must not pass only elsewhere.
        "PIP_NO_INDEX": 1,
        "PIP_FIND_LINKS": folder,
        "PIP_DISABLE_PIP_VERSION_CHECK": 1,
        "UV_OFFLINE": 1,
        "UV_NO_INDEX": 1,
        "UV_FIND_LINKS": folder,
        "UV_CACHE_DIR": folder / "uv",
        "UV_PYTHON_DOWNLOADS": "never",
        "npm_config_offline": "true",
        "npm_config_audit": "false",
        "npm_config_cache": folder / "npm",
        "npm_config_update_notifier": "false",
    }.items():
        monkeypatch.setenv(name, str(value))
    return folder


def _write_tarball(folder, name, value):
    package = json.dumps({"name": name, "version": "1.0.0"})
    with tarfile.open(folder / f"{name}.tgz", "w:gz") as archive:
        for path, text in (("package.json", package), ("index.js", f"module.exports = {value};")):
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))


def _write_wheel(folder, name, value):
    record = f"{name}-1.0.dist-info"
    members = {
        f"{name}.py": f"import sys\nVALUE = {value}\ndef main():\n    print(sys.prefix)\n",
        f"{record}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        f"{record}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{record}/entry_points.txt": f"[console_scripts]\n{name}-prefix = {name}:main\n",
    }
    members[f"{record}/RECORD"] = "".join(f"{path},,\n" for path in (*members, f"{record}/RECORD"))
    with zipfile.ZipFile(folder / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
        for path, text in members.items():
            wheel.writestr(path, text)


def node_feature(name, result="n + 1"):
    """A function that must give 42 for 41, and its test."""
    check = f"require('node:assert').equal(require('../src/{name}').{name}(41), 42)"
    return {
        f"src/{name}.js": f"exports.{name} = function (n) {{\n  return {result};\n}};\n",
        f"test/{name}.test.js": f"require('node:test')('{name}', () => {check});\n",
    }


def python_feature(name, result="n + 1"):
    return {
        f"src/{name}.py": f"def {name}(n):\n    return {result}\n",
        f"test/test_{name}.py": f"import unittest\n\nfrom {name} import {name}\n\n\n"
        f"class Feature(unittest.TestCase):\n    def test_{name}(self):\n        self.assertEqual({name}(41), 42)\n",
    }


def writes(files):
    """The shell lines with which an agent writes some files."""
    steps = [
        f"mkdir -p $(dirname {name}); cat > {name} <<'FILE'\n{text.rstrip()}\nFILE\n"
        for name, text in files.items()
    ]
    return "".join(steps) + ":"


def node_application(repo, files=None, install=None):
    """`install` is the command that installs its packages."""
    need("node", "npm")
    package = {"name": "shop", "version": "1.0.0", "scripts": {"test": "node --test"}}
    repo.write({".gitignore": "node_modules/\n.env\n", "package.json": json.dumps(package)})
    repo.write({**node_feature("base"), **(files or {})})
    if install:
        repo.shell(install)
    return _onboard(repo, "node --test")


def python_application(repo, tool="pip"):
    """It is installed as editable in its own .venv, with the package `old`."""
    repo.write({".gitignore": ".venv/\n.env\n__pycache__/\n", "tools/backend.py": _BACKEND})
    repo.write({"pyproject.toml": _PYPROJECT, **python_feature("base")})
    if tool == "uv":
        repo.run("uv", "sync", "--python", sys.executable)
    else:
        repo.run(sys.executable, "-m", "venv", ".venv")
        repo.shell(".venv/bin/pip install -q --no-build-isolation old -e .")
    return _onboard(repo, "python -m unittest discover -s test")


def _onboard(repo, test_command):
    repo.commit()
    repo.ok("onboard", "--test-command", test_command)
    return repo


def queue(project, name, *flags):
    """Add the task that `node_feature` or `python_feature` of that name finishes."""
    test = f"{name}.test.js" if (project / "package.json").exists() else f"test_{name}.py"
    project.ok("task", "add", f"Add {name}", "--acceptance", f"test:test/{test}", *flags)
    project.commit(message=f"Queue {name}")


def ignored_files(project):
    """The bytes of each ignored file that is not relay's own, and where each link leads."""
    names = project.git("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
    paths = {name: project / name for name in names.split("\0")[:-1] if ".relay/" not in name}
    return {
        name: path.readlink() if path.is_symlink() else path.read_bytes()
        for name, path in paths.items()
    }
