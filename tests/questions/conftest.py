import pytest

from svmlab.questions.registry import QuestionRegistry, get_registry, set_registry


@pytest.fixture
def use_search_paths():
    """A function that makes a registry of its arguments the current one, until the test ends."""
    original_registry = get_registry()

    def use_paths(*search_paths):
        set_registry(QuestionRegistry(search_paths))
        return get_registry()

    yield use_paths
    set_registry(original_registry)
