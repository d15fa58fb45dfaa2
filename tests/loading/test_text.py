"""Short texts in each code page."""

import pytest

from svmlab.loading.text import decode_text


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1256", "علي,احمدي مريم,کريمي رضا,موسوي سارا,نوري حسين,صادقي نگار,رضايي"),
        ("cp1251", "Иван,Иванов Ольга,Петрова Сергей,Козлов Анна,Смирнова ДА,НЕТ"),
        ("cp1252", "José,Núñez Zoë,Müller Søren,Åberg François,Conceição"),
    ],
)
def test_code_page_of_three_rows_is_detected_and_noted(encoding, names):
    rows = names.split()
    for start in range(len(rows)):
        selected_rows = (2 * rows)[start : start + 3]
        text = "id,first,last\n" + "".join(f"{index},{row}\n" for index, row in enumerate(selected_rows))
        decoded_text, (note,) = decode_text(text.encode(encoding))
        assert decoded_text == text
        assert "--encoding" in note
        assert decode_text(text.encode(encoding), encoding) == (text, [])
        assert decode_text(text.encode("utf-8-sig")) == (text, [])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("a,b,kind\n0.987,0,سالم\n0.533,7,حسين\n0.705,14,سالم\n", "cp1256"),
        ("a,b,kind\n0.964,0,خير\n0.603,7,سارا\n0.588,14,خير\n", "utf-8"),
        ("a,b,kind\n" + "0.5,0,a\n1.5,7,€\n" * 15, "utf-8"),
    ],
    ids=["Persian cp1256", "Persian UTF-8", "euro sign"],
)
def test_table_with_few_distinct_words_is_decoded(text, encoding):
    decoded_text, _ = decode_text(text.encode(encoding))
    assert decoded_text == text
