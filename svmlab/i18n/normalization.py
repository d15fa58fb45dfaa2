"""Normalization of text that is typed on a Persian or Arabic keyboard."""

import unicodedata

_REPLACEMENTS = str.maketrans(
    {
        "\N{ARABIC LETTER YEH}": "\N{ARABIC LETTER FARSI YEH}",
        "\N{ARABIC LETTER ALEF MAKSURA}": "\N{ARABIC LETTER FARSI YEH}",
        "\N{ARABIC LETTER KAF}": "\N{ARABIC LETTER KEHEH}",
        "\N{ARABIC DECIMAL SEPARATOR}": ".",
        "\N{ARABIC THOUSANDS SEPARATOR}": ",",
        "\N{ARABIC COMMA}": ",",
        "\N{MINUS SIGN}": "-",
    }
)
_FORMAT_CATEGORY = "Cf"  # invisible characters, such as direction marks and the zero-width non-joiner


def normalize_text(text: str) -> str:
    """Return `text` in NFKC form, with ASCII digits and separators, Persian ی and ک, and no format characters."""
    text = unicodedata.normalize("NFKC", text).translate(_REPLACEMENTS)
    visible_characters = (char for char in text if unicodedata.category(char) != _FORMAT_CATEGORY)
    return "".join(str(unicodedata.decimal(char, char)) for char in visible_characters)
