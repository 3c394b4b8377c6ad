"""A random forest on the handwritten digits that ship with scikit-learn."""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from bagwood import RandomForestClassifier

X_train, X_test, y_train, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
forest = RandomForestClassifier(oob_score=True, random_state=0).fit(X_train, y_train)
print(f"held-out accuracy:   {forest.score(X_test, y_test):.3f}")
print(f"out-of-bag accuracy: {forest.oob_score_:.3f}")
