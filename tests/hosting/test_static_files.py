"""What the launcher's server sends to every visitor alike: addresses, headers and compression."""

import gzip
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from graphlib import CycleError
from http.client import HTTPConnection

import pyarrow as pa
import pytest

from ui.player import assets
from ui.shell import served
from ui.shell.first_html import FRONT_END

from .servers import launch

BASE = "/class/lab/"
UNPACK = {
    None: bytes,
    "gzip": gzip.decompress,
    "br": lambda data: pa.input_stream(pa.py_buffer(data), "brotli").read(),
}


@pytest.fixture(scope="module")
def get():
    """Asks for an address under the base path. Returns the answer, with its unpacked `content`."""

    def ask(address, accepted="gzip, deflate, br, zstd", method="GET", base=BASE):
        connection = HTTPConnection("127.0.0.1", server.port)
        connection.request(method, base + address, headers={"Accept-Encoding": accepted})
        answer = connection.getresponse()
        body = answer.read()
        answer.content = body and UNPACK[answer.headers["Content-Encoding"]](body)
        connection.close()
        return answer

    with launch(base=BASE.strip("/")) as server:
        yield ask
        assert "Traceback" not in server.log.read_text()


def named_in(page):
    return sorted(set(re.findall(r'"\./((?:assets|static)/[^"]+)"', page.content.decode())))


def test_every_file_that_the_first_html_names_is_kept_for_good_and_the_html_is_not(get):
    page = get("")
    assert page.headers["Cache-Control"] == "no-cache"
    stems = {address.rpartition("/")[2].partition(".")[0] for address in named_in(page)}
    assert stems >= {"plotly", "player", "styles", "index", "BidiComponent", "Html", "PageLink"}
    kinds = {"js": "text/javascript", "css": "text/css", "woff2": "font/woff2"}
    for address in named_in(page):
        answer, suffix = get(address), address.rpartition(".")[2]
        assert answer.headers["Cache-Control"] == "public, max-age=31536000, immutable"
        assert answer.headers["Content-Encoding"] == (None if suffix == "woff2" else "br")
        assert answer.headers["Content-Type"].startswith(kinds[suffix])
        assert "Set-Cookie" not in answer.headers
        if address.startswith("static/"):
            assert answer.content == (FRONT_END / address).read_bytes()


@pytest.mark.parametrize(
    ("accepted", "encoding"),
    [
        ("gzip, deflate, br, zstd", "br"),
        ("gzip, deflate", "gzip"),
        ("GZIP;q=0.5, br;q=0", "gzip"),
        ("br; q=0.000,gzip;q=0", None),
        ("identity", None),
        ("", None),
    ],
)
def test_a_file_is_the_same_in_each_encoding_that_a_browser_takes(get, accepted, encoding):
    [address] = [one for one in named_in(get("")) if "plotly" in one]
    answer = get(address, accepted)
    assert answer.headers["Content-Encoding"] == encoding
    assert answer.headers["Vary"] == "Accept-Encoding"
    assert answer.content.partition(b"\n")[2] == assets.PLOTLY.read_bytes()
    if encoding:
        assert int(answer.headers["Content-Length"]) < len(answer.content) / 3


def test_many_who_ask_at_once_for_a_file_not_yet_compressed_all_get_it(get):
    file = next((FRONT_END / "static" / "js").glob("DataFrame.*.js"))
    with ThreadPoolExecutor(8) as visitors:
        answers = list(visitors.map(get, [f"static/js/{file.name}"] * 8))
    assert {answer.content for answer in answers} == {file.read_bytes()}


def test_every_page_has_the_same_first_html_and_other_addresses_are_left_to_streamlit(get):
    pages = {get(name).content for name in ("", "race?surface=bowl", "no_such_page", "index.html")}
    assert pages == {get("").content}
    assert get("favicon.png").content == (FRONT_END / "favicon.png").read_bytes()
    assert get("_stcore/health").content == b"ok"
    assert get("race/").headers["Location"] == f"{BASE}race"
    assert get("", base=BASE.rstrip("/")).headers["Location"].endswith(BASE)
    assert get("race", method="POST").status == 405
    assert get(named_in(get(""))[0], base="/").status == 404


def test_an_asset_of_another_version_is_not_found_and_that_is_not_kept(get):
    answer = get("assets/player.0123456789.js")
    assert answer.status == 404
    assert "Cache-Control" not in answer.headers


def test_a_change_to_any_module_gives_the_player_a_new_address(tmp_path):
    def address():
        return served.Asset.of("player", "js", assets.bundle(tmp_path).encode()).address

    shutil.copytree(assets.MODULES, tmp_path, dirs_exist_ok=True)
    seen = [address()]
    assert seen == [served.scripts()["player"].address]
    for module in tmp_path.glob("*.js"):
        module.write_bytes(module.read_bytes() + b" ")
        seen.append(address())
    assert len(set(seen)) == len(seen) > 30


def test_the_bundle_links_every_import_of_the_modules():
    """Comments aside, a relative address that is left over would lead nowhere."""
    code = re.sub(r"/\*\*.*?\*/", "", assets.bundle())
    assert not re.findall(r"""(?:from |import\(? ?)(?:\\"|')\.\.?/[\w.]+""", code)


def test_modules_that_import_each_other_are_named_but_types_may_go_in_a_circle(tmp_path):
    (tmp_path / "player.js").write_text('import {\n  a,\n} from "./a.js";\n')
    (tmp_path / "a.js").write_text('/** @import { Player } from "./player.js" */\n')
    assert assets.bundle(tmp_path).startswith('const modules = {"a.js"')
    (tmp_path / "a.js").write_text('export { Player } from "./player.js";\n')
    with pytest.raises(CycleError, match=r"a\.js"):
        assets.bundle(tmp_path)
