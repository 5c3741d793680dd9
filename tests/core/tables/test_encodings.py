import pytest
from hypothesis import given
from hypothesis import strategies as st

import core

ROWS = "1,2.5\n2,3.5\n4,9\n"


def read(data, **settings):
    return core.read_table(data, "a.csv", **settings)


def offers(table):
    (finding,) = [finding for finding in table.doubts if finding.kind == "table.code_page"]
    return {remedy.figures["code_page"]: remedy for remedy in finding.remedies}


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ["面积", "价格"]),
        ("utf-8-sig", ["Größe", "Preis"]),
        ("utf-16", ["площадь", "цена"]),
        ("utf-16-le", ["x", "y"]),
        ("gb18030", ["房屋面积", "销售价格"]),
        ("cp1251", ["Площадь квартиры", "Цена"]),
        ("cp1252", ["Größe", "Preis in €"]),
    ],
)
def test_encodings(encoding, names):
    table = read(f"{','.join(names)}\n{ROWS}".encode(encoding))
    assert (list(table.frame), table.encoding) == (names, encoding)


@pytest.mark.parametrize("language", [None, "en-US", "zh-CN", "ru", "ja"])
@pytest.mark.parametrize("rows", [3000, 60_000])
def test_the_first_foreign_word_may_come_late(language, rows):
    text = "city,y\n" + "Oslo,1\n" * rows + "北京市朝阳区,2\n上海市浦东新区,3\n"
    assert (
        read(text.encode("gb18030"), language=language).frame["city"].iloc[-1] == "上海市浦东新区"
    )


@pytest.mark.parametrize(
    ("encoding", "language", "word"),
    [
        ("cp1252", "en-US", "Malmö"),
        ("cp1252", "de", "Zürich"),
        ("cp1251", "en-US", "Нижний Новгород, город"),
        ("cp932", "ja", "東京"),
    ],
)
def test_a_late_word_in_another_code_page(encoding, language, word):
    data = ("city;y\n" + "Oslo;1\n" * 60_000 + f"{word};2\n").encode(encoding)
    assert read(data, language=language).frame["city"].iloc[-1] == word


NAMES = [
    ("gb18030", "zh-CN", "面积,价格"),
    ("gb18030", "zh-Hans-HK", "年,y"),
    ("cp950", "zh-TW", "日期,溫度"),
    ("cp950", "zh_Hant", "身高,體重"),
    ("cp949", "ko", "키,몸무게"),
    ("cp932", "ja-JP", "円,y"),
    ("cp932", "ja", "部屋の広さ,家賃の金額"),
    ("cp1252", "de", "Größe,Preis für Käufer"),
    ("cp1250", "pl", "wysokość,cena"),
    ("cp1251", "ru-RU", "рост,вес"),
    ("cp1252", "es-MX", "año,y"),
    ("cp1253", "el-GR", "ύψος,τιμή"),
    ("cp1254", "tr", "yaş,ağırlık"),
]


@pytest.mark.parametrize(("encoding", "language", "names"), NAMES)
@pytest.mark.parametrize("rows", [1, 200])
def test_a_browser_gets_the_code_page_of_its_language(encoding, language, names, rows):
    table = read(f"{names}\n{ROWS * rows}".encode(encoding), language=language)
    assert (list(table.frame), table.encoding) == (names.split(","), encoding)
    assert table.doubts[0].figures["names"] == names.replace(",", ", ")


@pytest.mark.parametrize(("encoding", "language", "names"), NAMES)
def test_any_other_browser_has_it_one_click_away(encoding, language, names):
    data = f"{names}\n{ROWS}".encode(encoding)
    table = read(data, language="en-US")
    if list(table.frame) != names.split(","):
        shown = {remedy.figures["names"]: remedy for remedy in offers(table).values()}
        table = read(data, **shown[names.replace(",", ", ")].changes)
        assert not table.doubts
    assert list(table.frame) == names.split(",")


@pytest.mark.parametrize("language", [None, "en-GB", "de", "zh", "ja", "ru", "pl", "tr", "?"])
@pytest.mark.parametrize("names", ["面积,价格", "年,y", "广告费,销售额", "时间,PM2.5"])
@pytest.mark.parametrize("rows", [1, 200])
def test_gbk_needs_no_click(language, names, rows):
    table = read(f"{names}\n{ROWS * rows}".encode("gbk"), language=language)
    assert list(table.frame) == names.split(",")


@pytest.mark.parametrize("language", [None, "en-GB", "zh"])
@pytest.mark.parametrize("names", ["面积(㎡),价格", "面積,價格", "王堃,y"])
def test_nor_do_its_rarer_characters(language, names):
    assert list(read(f"{names}\n{ROWS}".encode("gbk"), language=language).frame) == names.split(",")


@given(
    st.text("°±µ²θ€£√é–№℃㎡面积価あ한Ж😀x", min_size=1, max_size=4),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]),
    st.sampled_from([None, "zh-CN", "zh-TW", "ko", "ru"]),
)
def test_unicode_is_read_as_unicode(word, encoding, language):
    table = read(f"a{word},y\n{ROWS}".encode(encoding), language=language)
    assert (list(table.frame), table.encoding, table.findings) == ([f"a{word}", "y"], encoding, ())


@pytest.mark.parametrize("language", [None, "zh-CN"])
@pytest.mark.parametrize("rows", [1, 30_000])
def test_a_file_cut_off_inside_a_character(language, rows):
    data = ("y,城市\n" + "1,北京\n2,上海\n" * rows).encode()[:-2]
    if (table := read(data, language=language)).encoding != "utf-8":
        table = read(data, **offers(table)["UTF-8"].changes)
    assert table.doubts[0].kind == "table.unreadable_characters"
    assert table.frame["城市"].tolist()[-2:] == ["北京", "上\ufffd"]


def test_bytes_that_the_given_encoding_lacks_are_said():
    (finding,) = read(b"n,y\na,1\nb\xff,2\n", encoding="utf-8").doubts
    assert (finding.kind, finding.figures["line"]) == ("table.unreadable_characters", 3)
