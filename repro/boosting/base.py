"""What the three learners share as scikit-learn estimators: two classes, dense or sparse rows."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from repro.errors import ReproError

_ROW_FORMAT: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32], "order": "C"}
type Matrix = Any  # A C-ordered array or a CSR array; SciPy's are untyped.


class BinaryRanker(ClassifierMixin, BaseEstimator):
    """A classifier whose `decision_function` ranks rows by how much they resemble `classes_[1]`."""

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        raise NotImplementedError

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class of each row: `classes_[1]` where its score is above zero."""
        is_positive = self.decision_function(X) > 0
        return self.classes_[is_positive.astype(int)]

    def _training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[Matrix, np.ndarray]:
        """The checked rows, and whether each is a positive."""
        rows, labels = validate_data(self, X, y, **_ROW_FORMAT)
        check_classification_targets(labels)
        if (kind := type_of_target(labels, input_name="y")) != "binary":
            raise ReproError(f"Only binary classification is supported. The type of the target is {kind}.")
        self.classes_ = np.unique(labels)
        positive = labels == self.classes_[-1]
        require_both_classes(positive)
        return _canonical(rows), positive

    def _new_rows(self, X: ArrayLike) -> Matrix:
        check_is_fitted(self)
        return _canonical(validate_data(self, X, reset=False, **_ROW_FORMAT))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags


def require_both_classes(positive: np.ndarray) -> None:
    if positive.all() or not positive.any():
        raise ReproError("Learning needs positive and negative examples, but there is only one class.")


def to_dense(rows: Any) -> np.ndarray:
    return rows.toarray() if sparse.issparse(rows) else rows


def _canonical(rows: Any) -> Matrix:
    if not sparse.issparse(rows):
        return rows
    if not rows.has_canonical_format:  # The compiled loops expect one entry a cell.
        rows = rows.copy()
        rows.sum_duplicates()
    return sparse.csr_array(rows)
