"""The wheel, an install from git, and the `descent-lab` command that they give."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib

import psutil
import pytest

from tests.browser.harness import ROOT

from .servers import launch
from .visitor import Visitor, finish

NOTEBOOK = """
import sys
from descent_lab import core
print(core.descend("(x - 2.5)^2 - 1", [0], lr=0.5).path[-1, 0], {"core", "ui"} & set(sys.modules))
"""


def run(*command, **options):
    return subprocess.check_output([str(word) for word in command], text=True, **options).strip()


def install(source, folder):
    """Into an empty folder. The packages that it needs are this Python's."""
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", folder, source)
    return folder


def files(folder):
    found = (file for file in folder.rglob("*") if "__pycache__" not in file.parts)
    return {file.relative_to(folder): file.read_bytes() for file in found if file.is_file()}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The working tree, as a repository of its own."""
    folder = tmp_path_factory.mktemp("source")
    litter = shutil.ignore_patterns(".git", ".venv", "__pycache__", ".*_cache", "dist")
    shutil.copytree(ROOT, folder, ignore=litter, dirs_exist_ok=True)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test", "-c", "commit.gpgsign=false"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        run(*git, *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def site(source, tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", dist, source)
    return install(next(dist.glob("*.whl")), tmp_path_factory.mktemp("site"))


def test_the_wheel_adds_one_name_and_holds_the_whole_app(site):
    names = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert names == {"bin", "descent_lab"}
    for part in ("core", "ui", "pages", ".streamlit"):
        assert files(site / "descent_lab" / part).keys() == files(ROOT / part).keys()
    assert files(site / "descent_lab" / "core") == files(ROOT / "core")


def test_the_docker_image_is_given_all_that_the_wheel_holds():
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    let_in = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert set(build["targets"]["wheel"]["only-include"]) <= set(let_in)


def test_an_install_from_git_is_the_same(source, site, tmp_path):
    install(f"git+{source.as_uri()}", tmp_path)
    assert files(tmp_path / "descent_lab") == files(site / "descent_lab")
    assert "--server.port" in run(
        tmp_path / "bin" / "descent-lab", "--help", env=os.environ | {"PYTHONPATH": str(tmp_path)}
    )


def test_the_command_runs_from_any_folder_and_core_works_before_and_after(site, tmp_path):
    (tmp_path / "core.py").write_text("raise SystemExit('the wrong core')")
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text('[theme]\nprimaryColor = "#ff0000"')
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}

    async def look(url):
        async with Visitor.connected(url) as visitor:
            await visitor.open("/race")
            return visitor

    assert run(sys.executable, "-c", NOTEBOOK, **elsewhere) == "2.5 set()"
    with launch(program=[site / "bin" / "descent-lab"], **elsewhere) as server:
        visitor = finish(look(server.url))
        sockets = psutil.Process(server.pid).net_connections()
    assert run(sys.executable, "-c", NOTEBOOK, **elsewhere) == "2.5 set()"

    assert {one.laddr.ip for one in sockets} <= {"127.0.0.1", "::1"}
    assert next(iter(visitor.scenes().values()))["tracks"]
    assert not visitor.session.config.gather_usage_stats
    ours = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())["theme"]
    assert visitor.session.custom_theme.light.primary_color == ours["light"]["primaryColor"]
    assert not visitor.session.custom_theme.primary_color


MANUAL = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]
RUN_THE_MANUAL = """
import json, sys
from descent_lab import core
for page, blocks in json.load(sys.stdin).items():
    names = {"core": core}
    for number, block in enumerate(blocks, 1):
        exec(compile(block, f"{page}, block {number}", "exec"), names)
"""


@pytest.mark.parametrize("installed", [False, True], ids=["checkout", "wheel"])
def test_the_code_in_the_manual_runs(installed, site, tmp_path):
    fence = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
    pages = {page.name: fence.findall(page.read_text(encoding="utf-8")) for page in MANUAL}
    assert len(pages["api.md"]) > 1
    environment = os.environ | {"PYTHONPATH": str(site if installed else ROOT)}
    run(
        sys.executable, "-c", RUN_THE_MANUAL, input=json.dumps(pages), cwd=tmp_path, env=environment
    )
