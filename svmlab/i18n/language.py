"""The supported languages, and the process-wide default."""

LANGUAGES = {"en": "ltr", "fa": "rtl"}  # each language code, and its text direction
_default_language = "en"


def use_language(lang: str) -> None:
    """Set the default language of figures, widgets and summaries for this process. It starts as "en".

    Parameters
    ----------
    lang : {"en", "fa"}
        English or Persian. A function's own `lang` argument overrides it.

    Raises
    ------
    ValueError
        If `lang` is not a supported language.
    """
    global _default_language
    _default_language = resolve_language(lang)


def resolve_language(lang: str | None = None) -> str:
    """Return `lang`, or the default language if it is None. Raise ValueError if it is not in `LANGUAGES`."""
    if lang is None:
        return _default_language
    if lang not in LANGUAGES:
        raise ValueError(f"There is no language {lang!r}; lang must be one of {', '.join(LANGUAGES)}.")
    return lang


def get_direction(lang: str | None = None) -> str:
    """Return "ltr" or "rtl": the text direction of `lang`, or of the default language if it is None."""
    return LANGUAGES[resolve_language(lang)]
