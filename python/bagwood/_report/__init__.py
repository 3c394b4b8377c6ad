"""One page about a fitted model, to send to a colleague."""

import pathlib
from typing import Any

from bagwood._inspection.training import Training
from bagwood._types import Data, Path


class Report:
    """The page that `bagwood.report` makes. A notebook shows it.

    Attributes
    ----------
    html : str
        The whole document. It has no script, and fetches nothing.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> import bagwood
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> page = bagwood.report(bagwood.RandomForestClassifier().fit(X, y), X, y)
    >>> page.html[:15]
    '<!DOCTYPE html>'
    """

    def __init__(self, html: str, body: str) -> None:
        self.html = html
        self._body = body

    def save(self, path: Path) -> None:
        """Write the page to one file, in UTF-8.

        Parameters
        ----------
        path : str or path-like
            Where to write. The usual suffix is ".html".
        """
        pathlib.Path(path).write_bytes(self.html.encode(errors="replace"))

    def _repr_html_(self) -> str:
        return self._body

    def __repr__(self) -> str:
        return "<bagwood report: show it in a notebook, or call save(path)>"


def report(
    model: Any,
    X: Data,
    y: Data,
    *,
    title: str | None = None,
    sample_weight: Data = None,
    groups: Data = None,
) -> Report:
    """Make one self-contained page about a model. It needs bagwood's extra `plot`.

    The page says what the model is, how it scores out of bag beside a constant, whether it is
    calibrated, whether more members would help, which columns matter and how, and how each column
    was read. It holds the names of columns, classes and some categories.

    Parameters
    ----------
    model : fitted ensemble with `bootstrap=True`, or a Pipeline that ends in one
    X, y : the training data
        Other data is refused.
    title : str, default=None
        The page's heading. None is the model's class.
    sample_weight, groups : array-like of shape (n_rows,), default=None
        As given to `fit`. A model that came from a file needs them again.

    Returns
    -------
    Report
        A notebook shows it, and its `save(path)` writes one HTML file.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> import bagwood
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> page = bagwood.report(bagwood.RandomForestRegressor().fit(X, y), X, y, title="Diabetes")
    >>> "<h1>Diabetes</h1>" in page.html
    True
    """
    try:
        from bagwood._report.page import render
    except ModuleNotFoundError as error:
        error.add_note("report needs the extra `plot`: pip install 'bagwood[plot]'")
        raise
    training = Training.read("report", model, X, y, sample_weight, groups)
    return Report(*render(model, training, title))
