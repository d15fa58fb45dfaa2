"""The confusion matrix and the ROC curve, against scikit-learn's."""

import numpy as np
import pytest
from sklearn import metrics

from svmlab.metrics import confusion_matrix, roc


@pytest.mark.parametrize("seed", range(6))
def test_confusion_matrix_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    classes = np.array(["ant", "bee", "cat", "dog"])[: 2 + seed % 3]
    y = rng.choice(classes, 60)
    predicted = rng.choice(classes[seed % 2 :], 60)
    confusion = confusion_matrix(y, predicted)
    precision, recall, *_ = metrics.precision_recall_fscore_support(y, predicted, average=None, zero_division=np.nan)
    assert confusion.counts.tolist() == metrics.confusion_matrix(y, predicted).tolist()
    assert [*confusion.precision, *confusion.recall] == pytest.approx([*precision, *recall], nan_ok=True)
    assert confusion.error == np.mean(y != predicted)
    assert confusion.balanced_error == pytest.approx(1 - metrics.balanced_accuracy_score(y, predicted))
    assert confusion_matrix(y, predicted, classes[::-1]).counts.tolist() == confusion.counts[::-1, ::-1].tolist()


def test_confusion_matrix_repr_is_aligned_table():
    assert repr(confusion_matrix(["no"] * 3 + ["yes"], ["no"] * 4)).splitlines() == [
        "true \\ predicted     no  yes  recall",
        "no                    3    0  100.0%",
        "yes                   1    0    0.0%",
        "precision         75.0%    -",
        "error 25.0%, balanced error 50.0%",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1, 1], [-1, 1, 1]), "same labels"),
        (([-1, 1], [-0.3, 2.5]), "same labels"),
        (([0, 1], [0, 1, 1]), "2 labels but 3"),
        (([0, np.nan], [0, 1]), "missing label"),
        ((["a", None], ["a", "a"]), "missing label"),
        (([0, 1], [0, 1], [0, 2]), "must list each"),
    ],
)
def test_confusion_matrix_rejects_inconsistent_labels(arguments, message):
    with pytest.raises(ValueError, match=message):
        confusion_matrix(*arguments)


@pytest.mark.parametrize("seed", range(4))
def test_roc_matches_scikit_learn_with_tied_scores(seed):
    rng = np.random.default_rng(seed)
    y = rng.random(50) < 0.3
    scores = rng.normal(y).round(seed)
    curve = roc(np.where(y, "yes", "no"), scores)
    actual = [curve.false_positive_rate, curve.true_positive_rate, curve.thresholds]
    assert np.array(actual) == pytest.approx(np.array(metrics.roc_curve(y, scores, drop_intermediate=False)))
    assert curve.area == pytest.approx(metrics.roc_auc_score(y, scores))
