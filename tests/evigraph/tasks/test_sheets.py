import datetime
import json
import math

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evigraph.tasks.sheets import read_sheet
from evigraph_events.errors import InputError

CLEAN = """\
city,day,n,price,sold
Zürich,2024-01-31,3,1250.5,true
"Bern, BE",2024-02-01,4,-0.25,false
Basel,2024-02-02,5,,true
"""
EXPECTED = {
    "city": ["Zürich", "Bern, BE", "Basel"],
    "day": [pd.Timestamp(2024, 1, 31), pd.Timestamp(2024, 2, 1), pd.Timestamp(2024, 2, 2)],
    "n": [3, 4, 5],
    "price": [1250.5, -0.25, None],
    "sold": [True, False, True],
}
GERMAN = """\
Verkäufe;;;;

city ;day ;n;price;sold;
Zürich;31.01.2024;3;1.250,5;TRUE;
;;;;;
Bern, BE;01.02.2024;4;−0,25;FALSE;
Basel;02.02.2024;5;#N/A;TRUE;
"""


def values(path, **options):
    frame = read_sheet(path, **options).astype(object)
    return frame.where(frame.notna(), None).to_dict("list")


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", "\t").replace("Bern\t", "Bern,").encode(),
        CLEAN.replace(",", ", ").replace(",  BE", ", BE").encode(),
        CLEAN.replace("1250.5", '"$1,250.50"').replace("5,,", "5,n/a,").encode(),
        CLEAN.replace("Basel", "city,day,n,price,sold\nBasel").encode(),
        f"Sales report\nExported:,2024-03-01\n\n{CLEAN}\n,,,,\n".encode(),
        GERMAN.encode(),
    ],
    ids=range(10),
)
def test_a_table_reads_the_same_however_it_was_saved(data, tmp_path):
    (path := tmp_path / "t.CSV").write_bytes(data)
    assert values(path) == EXPECTED


def test_other_formats_read_the_same(write):
    frame = pd.DataFrame(EXPECTED)
    frame.to_parquet("t.parquet")
    frame.to_excel("t.xlsx", index=False, startrow=2, startcol=1)
    write("t.jsonl", frame.to_json(orient="records", lines=True, date_format="iso"))
    write("t.json", json.dumps(EXPECTED, default=str))
    for name in ("t.parquet", "t.xlsx", "t.jsonl", "t.json"):
        assert values(name) == EXPECTED, name


def test_a_workbook_is_read_from_the_sheet_with_the_wanted_column():
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"a": [1], "b": [2]}).to_excel(book, sheet_name="Notes", index=False)
        pd.DataFrame(EXPECTED).to_excel(book, sheet_name="Data", index=False)
    assert values("t.xlsx", needs=["Price"]) == EXPECTED
    with pytest.raises(InputError, match="sheets Notes, Data; name one with `sheet`"):
        read_sheet("t.xlsx")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\n01234,x\n10115,y", ["01234", "10115"]),
        ("a,b\nnone,1\nl2,2\nNA,3", ["none", "l2", None]),
        ("a,b\n($2.5),x\n7-,y\n1,z", [-2.5, -7, 1]),
        ("a,b\n95.1%,x\n7%,y", [0.951, 0.07]),
        ("a;b\n1,234;0,5\n2;1", [1.234, 2]),
        ("a;b\n1.234;0,5\n2;1", [1234, 2]),
        ('a,b\n"1,234",0.5\n2,1', [1234, 2]),
        ("a;b\n1.200;2,5%\n950;3%", [1200, 950]),
        ("a;b\n1.200;0.25\n2.500;1", [1.2, 2.5]),
        ("a;b\n12.345;0.25\n15;1", [12.345, 15]),
        ("a;b\n1.200;0.25\n0;1", [1.2, 0]),
        ("a;b\n1.200;0.25\n950;1\n0.125;1", [1.2, 950, 0.125]),
        ("a,b\n41.250,0.25\n60,1", [41.25, 60]),
        ("a,b\n12.345,x\n15,y", [12.345, 15]),
        ("a,b\n1.234,x\n950,y\n1.25,z", [1.234, 950, 1.25]),
        ("a,b\n1.234,0.5\n600,0.5\n600,0.5", [1.234, 600, 600]),
        ("a,b\n1.200,x\n2.500,y", [1.2, 2.5]),
        ("a,b\n91%,x\n0.81,y", [0.91, 0.81]),
        ("a,b\n0,x\n50％,y", [0, 0.5]),
        ("b,a\nx,1\ny,?\nz,-", [1, None, None]),
        (",a\nx,p\ny,q", ["p", "q"]),
        ("a\n1\n2", [1, 2]),
        ("m,a\n,[ms]\nx,1\ny,2", [1, 2]),
        ("m,a\n,-\nx,1\ny,2", [1, 2]),
        ("a,b\nkg,cm\n1,2", [1]),
        ("a,b\n-,-\n1,2", [None, 1]),
        ("m,a\nx,-\ny,2", [None, 2]),
        ('a,b\n"x;y;z\nw",1\n"p;q;r",2', ["x;y;z\nw", "p;q;r"]),
        ("a,b\n1/31/24,1\n2/1/24,2", [datetime.date(2024, 1, 31), datetime.date(2024, 2, 1)]),
    ],
)
def test_values_are_read_as_they_are_meant(text, expected, write):
    wanted = [pd.Timestamp(x) if isinstance(x, datetime.date) else x for x in expected]
    assert values(write("t.csv", text))["a"] == wanted


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows of data"),
        ("a;b\n1,234;x\n2,500;y", 'row 2, column "a": "1,234" may have a decimal comma'),
        ("a;b\n950;x\n1.200;y", 'row 3, column "a": "1.200" may have a decimal point'),
        ("a;b\n1.234;x\n2.345;y", "as 1234 or as 1.2340"),
        ("a\tb\n950\tx\n1.234\ty", '"1.234" may have a decimal point'),
        ("a,b\n950,x\n1.200,y", '"1.200" may have a decimal point'),
        ("a,b\n1.234,x\n950,y", '"1.234" may have a decimal point'),
        ("a,b\n1.234,0.5\n950,0.5\n871,0.5", '"1.234" may have a decimal point'),
        ("a;b;c\n1.200;0,5;0.5\n950;1,5;1.5", '"1.200" may have a decimal point'),
        ("a;b\n1.200;0.25\n950;1", '"1.200" may have a decimal point'),
        ("a;b\n950;0.1\n1.234;0.1\n;0.1", '"1.234" may have a decimal point'),
        ("a\tb\n950\t1e-3\n125.000\t0.1", '"125.000" may have a decimal point'),
        ("a,b\n$950,0.1\n$1.200,0.1", "may have a decimal point"),
        ("a,b\n91%,x\n81,y", 'row 3, column "a": "81" stands beside "91%"'),
        ("a;b\n0,8;x\n1,5 %;y", 'row 2, column "a": "0,8" stands beside "1,5 %"'),
        ("a,b\n$5,x\n6,x\n€5,y", '"€5" stands beside "$5"'),
        ("a,b\n01/02/2024,1\n03/04/2024,2", "day or its month first"),
        ("a,b\nx,1\ny,2\nTotal,3", 'row 4 is a "Total" row'),
        ('a,b\n1,2\n"3,4\n5,6', "quote in row 3 is never closed"),
        ("a,b\nx,0,91\ny,0,92", "row 2 has more fields"),
        ("a,b\n1,2\n3,4\n5,6,7\n8,9", "row 4 has more fields"),
        ("a,b\n" + "1,2\n" * 60 + "1,2,3,4,5\n", "row 62 has more fields"),
        ("a,b\n" + "".join(f"{n},1\n" for n in range(20)) + "1O,1\n2,1", 'row 22, column "a"'),
    ],
    ids=range(24),
)
def test_what_is_ambiguous_or_broken_is_named(text, message, write):
    with pytest.raises(InputError) as error:
        read_sheet(write("t.csv", text))
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("Białoruś", "cp1250"), ("Ağrı", "cp1254"), ("北京", "gbk"), ("Zürich", "cp1252")],
)
def test_a_code_page_is_refused_and_unicode_is_read(word, encoding, tmp_path):
    text = f"a,b\r\nx,1\r\n{word},2\r\n"
    (path := tmp_path / "t.csv").write_bytes(text.encode(encoding))
    with pytest.raises(InputError, match=r"t\.csv:3: the byte 0x.. is not UTF-8.*save it as"):
        read_sheet(path)
    for unicode in ("utf-8", "utf-16", "utf-16-be", "utf-32"):
        path.write_bytes(text.encode(unicode))
        assert values(path)["a"] == ["x", word]


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.json", "t.jsonl"])
def test_a_file_that_is_not_what_its_name_says_is_refused(name, write):
    with pytest.raises(InputError, match=name):
        read_sheet(write(name, CLEAN))


@settings(max_examples=25)
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.sampled_from(".,")
)
def test_numbers_come_back_to_the_last_bit(tmp_path, numbers, mark):
    numbers = [math.pi, *numbers]
    rows = "".join(f"x;{number!r}\n".replace(".", mark) for number in numbers)
    (path := tmp_path / "t.csv").write_text(f"name;value\n{rows}")
    assert values(path)["value"] == numbers


def test_a_column_of_dates_may_hold_serial_numbers(write):
    read = values(write("t.csv", "Order date,income\n45322,45322\n45323,50000"))
    assert read == {"Order date": EXPECTED["day"][:2], "income": [45322, 50000]}


def test_a_dotted_name_reaches_through_alike_json_objects(tmp_path):
    path = tmp_path / "run.json"
    path.write_text('{"metrics": {"train": {"acc": 0.9}, "test": {"acc": 0.7}}}')
    assert read_sheet(path, ["metrics.test.acc"])["metrics.test.acc"].tolist() == [0.7]
    assert read_sheet(path)["key"].tolist() == ["train", "test"]
