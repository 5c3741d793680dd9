"""Streamlit's index.html, made to ask at once for all that the first picture needs.

Left alone, a browser learns of each thing only from the one before: Streamlit's script, the
server's health, the socket, the page's elements, their scripts, and at last ours.
"""

import json
from pathlib import Path

import streamlit as st

from . import served

FRONT_END = Path(st.__file__).parent / "static"
_ELEMENTS = {"BidiComponent", "Html", "PageLink", "Button"}  # those above the picture on any page

# Told where its server is and whom to trust, Streamlit opens the socket without asking first.
# It also loads its 375 kB of icons ahead of any use: without that, they come if a page shows one.
_SETTINGS = """<script>
  window.__streamlit = { BACKEND_BASE_URL: new URL(".", location).href, HOST_CONFIG: %s };
  document.fonts.load = function (font, text) {
    const icons = font.includes("Material Symbols");
    return icons ? Promise.resolve([]) : FontFaceSet.prototype.load.call(this, font, text);
  };
</script>"""

# plotly.js takes a moment to run. Once Streamlit has drawn, that passes while the socket opens.
_RUN_OURS = """<script>
  new MutationObserver(() => %s.forEach((address) => import(address)))
    .observe(document.getElementById("root"), { childList: true });
</script>"""


def html() -> bytes:
    """Every address in it is relative, so it serves under any base path."""
    host = {"allowedOrigins": st.get_option("client.allowedOrigins"), "useExternalAuthToken": False}
    # Ours first: a browser has six connections, and the largest file must not wait for one.
    ours = [f"./{script.address}" for script in served.scripts().values()]
    ahead = [f'<link rel="modulepreload" href="{file}">' for file in (*ours, *_element_scripts())]
    # The sheet is last, so that it wins over the rules that Streamlit adds to the head.
    sheet = f'<link rel="stylesheet" href="./{served.style_sheet().address}">'
    additions = {
        '<script type="module"': _SETTINGS % json.dumps(host),
        "</head>": "\n".join(ahead),
        "</body>": _RUN_OURS % json.dumps(ours) + sheet,
    }
    page = (FRONT_END / "index.html").read_text(encoding="utf-8")
    for mark, addition in additions.items():
        before, after = page.split(mark)
        page = f"{before}{addition}\n{mark}{after}"
    return page.encode()


def _element_scripts() -> list[str]:
    """The files that Streamlit would load on meeting those elements, by its build's manifest."""
    chunks = json.loads((FRONT_END / "manifest.json").read_bytes())
    wanted = [key for key, chunk in chunks.items() if chunk.get("name") in _ELEMENTS]
    loaded = ["index.html", *chunks["index.html"]["imports"]]
    for key in wanted:  # it grows as we go
        wanted += [one for one in chunks[key].get("imports", ()) if one not in (*wanted, *loaded)]
    return [f"./{chunks[key]['file']}" for key in wanted]
