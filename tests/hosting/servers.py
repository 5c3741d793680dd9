"""The app as its launcher starts it, and nginx in front of it. All on loopback."""

import sys

from tests.browser.harness import ROOT, free_port, running

LAUNCHER = (sys.executable, str(ROOT / "launcher.py"))

# What a system's own nginx.conf does, with every file kept in one folder.
_AROUND = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path other; uwsgi_temp_path other; scgi_temp_path other;
    include site.conf;
}
"""


def launch(*options, program=LAUNCHER, base="", cwd=ROOT, env=None):
    """Yields the server's process, with its `port`, its `url` and its `log` file."""
    port = free_port()
    command = [*program, f"--server.port={port}", "--server.headless=true", *options]
    return running([*command, f"--server.baseUrlPath={base}"], port, base, cwd=cwd, env=env)


def nginx(folder, replicas):
    """Runs deploy/nginx.conf, with nothing changed but its addresses."""
    port, site = free_port(), (ROOT / "deploy" / "nginx.conf").read_text()
    addresses = {f"lab{i}:8501": f"127.0.0.1:{one.port}" for i, one in enumerate(replicas, 1)}
    for theirs, ours in {"listen 8080": f"listen 127.0.0.1:{port}", **addresses}.items():
        assert site.count(theirs) == 1
        site = site.replace(theirs, ours)
    (folder / "site.conf").write_text(site)
    (folder / "nginx.conf").write_text(_AROUND)
    return running(["nginx", "-e", "stderr", "-p", str(folder), "-c", "nginx.conf"], port, "lab")
