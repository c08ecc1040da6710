"""Bytes become the text that was written, or one error that names the line."""

import pytest

from recommender.errors import InputError
from recommender.readers.formats import decoding
from tests.readers.loads import LOADS


def terms(path):
    return LOADS["ideas"](path)["term"].to_list()


@pytest.mark.parametrize("term", ["€10 tea", "[kayak h€±re", "™ brand®", "∞", "東京", "é"])
@pytest.mark.parametrize("copies", [1, 30])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_unicode_that_is_full_of_signs(write, term, copies, encoding):
    assert terms(write("Keyword\n" + f"{term}\n" * copies, encoding=encoding)) == [term]


def test_windows_1252_with_pairs_that_are_valid_utf_8(write):
    path = write("Keyword\nNESCAFÉ® crème\n„zu Fuß“ gehen\n", encoding="cp1252")
    assert terms(path) == ["nescafé® crème", "„zu fuß“ gehen"]


@pytest.mark.parametrize("start", ["Keyword\ncafé crème\n", "\ufeffKeyword\ntea\n"])
@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("stray", [b"\xe9", b"\x81", b"\xff"])
def test_one_bad_byte_in_utf_8_names_its_line(write, start, end, stray):
    content = start.encode() + b"green th" + stray + b"\n" + b"kayak hire\n" * 50
    with pytest.raises(InputError, match=r"file\.csv, line 3: a byte does not fit the encoding"):
        terms(write(content.replace(b"\n", end)))


@pytest.mark.parametrize("encodings", [("cp1252", "utf-8"), ("utf-8", "cp1252")])
def test_the_encoding_may_not_change_after_the_sample(write, monkeypatch, encodings):
    monkeypatch.setattr(decoding, "_BLOCK", 100)
    first, later = ("green thé\n".encode(encoding) for encoding in encodings)
    with pytest.raises(InputError, match="line 53: a byte does not fit"):
        terms(write(b"Keyword\n" + first + b"kayak hire\n" * 50 + later))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("padding", range(80, 96))
def test_the_first_accent_decides_however_late_it_comes(write, monkeypatch, encoding, padding):
    monkeypatch.setattr(decoding, "_BLOCK", 50)
    listed = ["x" * padding, "€10 thé", "größe", "tea " * 30 + "é"]
    assert terms(write("\n".join(["Keyword", *listed]), encoding=encoding)) == listed


def test_utf_16_that_ends_within_a_character_names_its_line(write):
    with pytest.raises(InputError, match="line 3: a byte does not fit"):
        terms(write("Keyword\ntea\ncoffee".encode("utf-16")[:-1]))
