"""Installs the package as a user does, into an empty environment and from local files alone."""

import json
import os
import shutil
import subprocess
import sys
import venv

import pytest

from support.deployment import ROOT

USE = """
import importlib.metadata, importlib.resources, hookwait
assert importlib.resources.files("hookwait").joinpath("py.typed").is_file()
print(importlib.metadata.version("hookwait"), hookwait.Client().create("jobs")["status"])
"""


def pip(*args):
    sources = ["--no-index", "--find-links", os.environ["HOOKWAIT_TEST_WHEELS"]]
    command = [sys.executable, "-m", "pip", *args, "--quiet", "--no-cache-dir", *sources]
    subprocess.run(command, check=True)


def wheel(folder):
    pip("wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, ROOT / "python")
    return next(folder.glob("hookwait-*-py3-none-any.whl"))


def git_url(folder):
    # A copy, so that what is tested is the working tree and not the last commit.
    shutil.copytree(ROOT / "python", folder / "python")
    shutil.copy(ROOT / ".gitignore", folder)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message=Test"]):
        subprocess.run([*git, *step], cwd=folder, check=True)
    return f"git+{folder.as_uri()}#subdirectory=python"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_pip_installs_a_typed_package_that_works(server, tmp_path, source):
    venv.create(tmp_path / "venv", symlinks=True)
    python = tmp_path / "venv/bin/python"
    pip("--python", python, "install", "--no-compile", source(tmp_path / "source"))
    printed = subprocess.check_output([python, "-I", "-c", USE], env=server.child_env(), text=True)
    version = json.loads((ROOT / "package.json").read_text())["version"]
    assert printed == f"{version} waiting\n"
