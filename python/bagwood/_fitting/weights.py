"""How `sample_weight` and `class_weight` become the weights of rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bagwood import _core, _parameters
from bagwood._data.targets import Targets, read_weights
from bagwood._types import Array, Data, Floats


def is_preset(class_weight: Any, name: str) -> bool:
    return isinstance(class_weight, str) and class_weight == name


def ensemble_weights(
    targets: Targets, sample_weight: Data, class_weight: Any, tree: Mapping[str, Any]
) -> Floats | None:
    """Each row's chance of being drawn or, where no rows are drawn, its weight in every tree.

    `class_weight` is the ensemble's, and `tree` has the parameters of its members.
    """
    weights = read_weights(sample_weight, len(targets.encoded))
    if not is_preset(class_weight, "balanced_subsample"):
        weights = with_class_weights(class_weight, targets, weights, balance_weights=True)
    in_trees = member_weights(targets, tree)
    if in_trees is None or in_trees.all():
        return weights
    return np.sign(in_trees) * (1 if weights is None else weights)  # The core draws no such row.


def member_weights(targets: Targets, tree: Mapping[str, Any]) -> Floats | None:
    """The rows' weights by a member's own class_weight. The core balances each sample itself."""
    class_weight = tree.get("class_weight")
    if class_weight is None or is_preset(class_weight, "balanced"):
        return None
    if isinstance(class_weight, dict):
        class_weight = by_label(class_weight, targets.classes[0])
    return with_class_weights(class_weight, targets, None, balance_weights=False)


def by_label(class_weight: dict[Any, Any], classes: Array) -> dict[Any, Any]:
    """As in scikit-learn, a member may name classes by position, if its keys are not all labels."""
    labels = dict(enumerate(classes.tolist()))
    if class_weight.keys() <= set(labels.values()) or not class_weight.keys() <= labels.keys():
        return class_weight
    return {labels[position]: weight for position, weight in class_weight.items()}


def with_class_weights(
    class_weight: Any, targets: Targets, weights: Floats | None, *, balance_weights: bool
) -> Floats | None:
    """The rows' weights times their classes'.

    "balanced" evens out the classes' total weights with `balance_weights`, and otherwise their
    numbers of rows.
    """
    if class_weight is None:
        return weights
    rules = _rule_for_each_output(class_weight, targets.outputs)
    if weights is not None and (weights.min() < 0 or not weights.any()):
        return weights  # The core says what is wrong with them.
    combined = np.ones(len(targets.encoded)) if weights is None else weights.copy()
    counted = weights if weights is None or balance_weights else weights > 0
    for rule, classes, codes in zip(rules, targets.classes, targets.encoded.T, strict=True):
        if isinstance(rule, dict):
            factors = weights_of(classes, rule)
            if not (np.isfinite(factors).all() and factors.min() >= 0):
                _parameters.refuse("class_weight", "finite and not negative", class_weight)
        else:
            factors = _core.balancing_factors(np.bincount(codes, counted, len(classes)).tolist())
        combined *= factors[codes]
    if not combined.any():
        _parameters.refuse("class_weight", "above 0 for some row that has weight", class_weight)
    return combined


def weights_of(classes: Array, rule: dict[Any, Any]) -> Floats:
    """A class that has no entry weighs 1, unless some entry is for no class.

    scikit-learn 1.9's compute_class_weight looks up the label "01" as the number 1.
    """
    lacking = np.array([label not in rule for label in classes])
    if lacking.any() and len(rule) > np.count_nonzero(~lacking):
        raise ValueError(f"The classes, {classes[lacking].tolist()}, are not in class_weight")
    return np.array([rule.get(label, 1) for label in classes], float)


def _rule_for_each_output(class_weight: Any, outputs: int) -> list[Any]:
    if isinstance(class_weight, str) and class_weight == "balanced":
        return [class_weight] * outputs
    rules = class_weight if isinstance(class_weight, list) else [class_weight]
    if not all(isinstance(rule, dict) for rule in rules):
        _parameters.refuse(
            "class_weight", "None, a preset, a dict or a list of dicts", class_weight
        )
    if len(rules) != outputs:
        raise ValueError(
            "For multi-output, number of elements in class_weight should match number of outputs: "
            f"expected a list of {outputs} dicts, got {len(rules)}."
        )
    return rules
