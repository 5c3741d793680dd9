"""The disk cache of kernels, on a copy of the package with a small kernel of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import core

PROBE = """
from .compiled import kernel
from .rules import gd

rule = kernel(gd)

@kernel
def step():
    return rule(1.0, 1.0, 0.25, 1.0)[0]
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "outer" / "core"
    folder.mkdir(parents=True)
    for name in ("compiled.py", "rules.py", "errors.py"):
        shutil.copy(Path(core.__file__).with_name(name), folder)
    (folder / "probe.py").write_text(PROBE)
    return folder


def probe(package, name="core", **environment):
    """The result of the step in a new process, and whether it came from the cache."""
    code = f"from {name}.probe import step; print(step(), bool(step.stats.cache_hits))"
    inherited = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    folder, everything = package.parents[name.count(".")], inherited | environment
    command = [sys.executable, "-B", "-c", code]
    return subprocess.check_output(command, cwd=folder, env=everything, text=True).strip()


def edit(file, old, new):
    file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def test_editing_a_rule_beats_the_cache_and_nothing_else_does(package):
    assert probe(package) == "0.75 False"
    assert probe(package, "outer.core") == "0.75 False"
    files = sorted((package / "__pycache__").iterdir())

    edit(package / "errors.py", "A refusal", "One refusal")
    assert probe(package) == "0.75 True"

    edit(package / "rules.py", "return (theta - lr * g,)", "return (theta - 2 * lr * g,)\n")
    assert probe(package) == "0.5 False"
    assert sorted((package / "__pycache__").iterdir()) == files


def test_works_when_no_folder_is_writable(package):
    blocked = package / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even root
    assert probe(package, XDG_CACHE_HOME=str(blocked), HOME=str(blocked)) == "0.75 False"
