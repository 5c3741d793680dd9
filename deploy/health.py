"""The container's health check: fails unless the server in it answers."""

import os
from http.client import HTTPConnection

base = os.environ.get("STREAMLIT_SERVER_BASE_URL_PATH", "").strip("/")
# Not urllib, which would send this through the host's HTTP proxy if there is one.
server = HTTPConnection("127.0.0.1", int(os.environ["STREAMLIT_SERVER_PORT"]), timeout=4)
server.request("GET", f"/{base}/_stcore/health" if base else "/_stcore/health")
raise SystemExit(server.getresponse().status != 200)
