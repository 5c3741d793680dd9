"""The files that make up the player."""

import json
import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import plotly

MODULES = Path(__file__).parent / "js"
STYLES = Path(__file__).parent / "styles"
PLOTLY = Path(plotly.__file__).parent / "package_data" / "plotly.min.js"

# Only a statement at the start of a line: comments import types in the same words.
_IMPORT = re.compile(r'^(import [^"]*"|export (?:\{[^}]*\}|\*) from ")\./([^"]+)', re.MULTILINE)
_LINK = """
const addresses = {};
for (const [name, parts] of Object.entries(modules)) {
  const source = parts.map((part, i) => (i % 3 === 2 ? addresses[part] : part));
  source.push(`//# sourceURL=${name}`);
  addresses[name] = URL.createObjectURL(new Blob(source, { type: "text/javascript" }));
}
export default import(addresses["player.js"]);
"""


@cache
def styles(folder: Path = STYLES) -> str:
    return "\n".join(sheet.read_text(encoding="utf-8") for sheet in sorted(folder.glob("*.css")))


def bundle(folder: Path = MODULES) -> str:
    """All the modules as one, so that one request brings them. It exports a promise of player.js.

    Each travels as text, cut at the names that it imports. The browser gives it an address, and
    writes that into the modules that follow. So no modules may import each other in a circle.
    """
    parts = {
        file.name: _IMPORT.split(file.read_text(encoding="utf-8"))
        for file in sorted(folder.glob("*.js"))
    }
    order = TopologicalSorter({name: cut[2::3] for name, cut in parts.items()}).static_order()
    return f"const modules = {json.dumps({name: parts[name] for name in order})};{_LINK}"
