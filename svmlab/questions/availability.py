"""Stops a notebook whose question the kernel lacks, or has in another version, and tells the student the remedy."""

from svmlab.i18n.translation import translate
from svmlab.questions.registry import get_registry


class UnavailableQuestionError(ValueError):
    """The course's bundle is not loaded, or it is not the one that the notebook was released with."""


def check_question_available(number: int, lang: str, version: str | None = None) -> None:
    """Raise UnavailableQuestionError, in `lang`, unless the current registry has question `number`.

    Unless `version` is None, it must equal `QuestionRegistry.compute_version(number)`.
    """
    registry = get_registry()
    if number not in registry.questions:
        problem = translate("question.unknown", lang, number=repr(number), numbers=list(registry.questions))
    elif version is not None and version != registry.compute_version(number):
        problem = translate("question.other_version", lang, number=number)
    else:
        return
    raise UnavailableQuestionError(f"{problem} {translate('question.open_bundle', lang)}")
