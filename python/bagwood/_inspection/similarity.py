"""The rows that a forest treats most alike."""

from typing import Any

from bagwood import _core, _parameters
from bagwood._fitting.state import state_of
from bagwood._types import Array, Data, Floats


def similar_rows(model: Any, X: Data, reference: Data, k: int = 5) -> tuple[Array, Floats]:
    """Find, for each row of X, the reference rows that share its leaf in the most trees.

    Memory grows with the reference rows times the trees, and not with the pairs of rows.

    Parameters
    ----------
    model : any of bagwood's fitted trees or forests
    X : array, sparse matrix or frame of shape (n_rows, n_features)
        The rows to find neighbours for.
    reference : array, sparse matrix or frame of shape (n_reference_rows, n_features)
        The rows to choose from, such as the training data. A row that is in both finds itself.
    k : int, default=5
        The number of neighbours.

    Returns
    -------
    positions : ndarray of shape (n_rows, k)
        Positions in `reference`, the most similar first. A tie goes to the earlier row.
    shares : ndarray of shape (n_rows, k)
        The share of the trees in which each has the row's leaf. It can be 0.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> import bagwood
    >>> X, y = load_iris(return_X_y=True)
    >>> model = bagwood.RandomForestClassifier(random_state=0).fit(X, y)
    >>> positions, shares = bagwood.similar_rows(model, [[6.5, 3.0, 5.8, 2.2]], X, k=3)
    >>> y[positions].tolist()
    [[2, 2, 2]]
    """
    state = state_of(model)
    state.require_trees("similar_rows")
    _parameters.integer("k", k, 1)
    with state.match(X).table() as rows, state.match(reference).table() as others:
        return _core.similar_rows(state.forest, rows, others, k, state.threads)
