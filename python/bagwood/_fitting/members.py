"""An ensemble's members: one forest in the core, and a list of estimators if that is asked for."""

import operator
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bagwood import _core, _parameters
from bagwood._data import schema as _schema
from bagwood._data.schema import EMPTY, NUMBERS, Columns
from bagwood._estimators.base import Model
from bagwood._estimators.tree import TREES, Tree
from bagwood._fitting.sampling import Sampling
from bagwood._types import Array, Floats


@dataclass(frozen=True, eq=False)
class Recipe:
    """How the members of one call to fit were made. With a member's number it gives its sample."""

    template: Any
    seed: int
    rows: int
    targets_digest: int
    sampling: Sampling | None
    max_features: float | str = 1.0
    replace_features: bool = False
    lacks_weights: bool = False  # A model file leaves out the sampling's weights and groups.

    # For trees that came from elsewhere, with no seed or sample: each one's columns.
    given_columns: list[Array | None] | None = None

    @classmethod
    def of_given(cls, template: Tree, columns: list[Array | None]) -> "Recipe":
        return cls(template, 0, 0, 0, None, given_columns=columns)

    def columns(self, number: int, features: int) -> Array | None:
        """None for all of them, in order."""
        if self.given_columns is not None:
            return self.given_columns[number]
        amount = _parameters.feature_amount(self.max_features)
        drawn = _core.member_features(features, amount, self.replace_features, self.seed, number)
        return drawn.astype(np.intp) if self.replace_features or len(drawn) < features else None

    def draws_like(self, other: "Recipe") -> bool:
        return self is other or (
            (self.seed, self.targets_digest) == (other.seed, other.targets_digest)
            and self.sampling is not None
            and other.sampling is not None
            and self.sampling.is_like(other.sampling)
        )


class NoSampleError(ValueError, AttributeError):
    """The second lets hasattr() ask for `estimators_samples_`."""


class Origin(NamedTuple):
    recipe: Recipe
    number: int


class Badge(NamedTuple):
    """What a member carries as `_badge`, so that it can be moved from one list to another."""

    origin: Origin
    columns: Array | None
    tree: Any = None  # The `tree_` that it was grown with, which a refit replaces.


def badge_of(member: Any) -> Badge | None:
    return getattr(member, "_badge", None)


def is_tree(member: Any) -> bool:
    return type(member) in TREES


def _fitted_part(member: Any) -> Any:
    return getattr(member, "tree_", None) if is_tree(member) else member


class Members:
    """Once the list of estimators exists, users may edit it, and the forest must follow."""

    def __init__(self, forest: _core.Forest | None, origins: list[Origin | None]) -> None:
        self.forest = forest  # None unless all the members are our trees.
        self.origins = origins
        self._list: list[Any] | None = None
        self._listed: list[Any] = []  # What was in the list when the forest was made.
        self._importances: Floats | None = None

    @classmethod
    def of_list(cls, members: list[Any], owner: Model) -> "Members":
        if not members:
            raise ValueError("estimators_ is empty.")
        for index, member in enumerate(members):
            _check_member(member, index, owner)
        forest = None
        if all(map(is_tree, members)):
            parts = [_on_all_columns(member, owner) for member in members]
            schema = _schema.unite([owner._columns, *(own for _, own in parts)], owner._labels)
            forest = _core.Forest.merge([_schema.recode(*part, schema) for part in parts])
            owner._set_columns(schema)
        made = cls(forest, [_origin_of(member) for member in members])
        made._set_list(members)
        return made

    @classmethod
    def join(cls, parts: list["Members"], owner: Model) -> "Members":
        if any(part._list is not None for part in parts):
            return cls.of_list([member for part in parts for member in part.as_list(owner)], owner)
        origins = [origin for part in parts for origin in part.origins]
        return cls(_core.Forest.merge([part.trees() for part in parts]), origins)

    def recoded(self, own: Columns, wider: Columns) -> "Members":
        """For a join under another schema. Listed trees have their own, so they stay."""
        if self._list is not None or own == wider:
            return self
        return Members(_schema.recode(self.trees(), own, wider), self.origins)

    def __len__(self) -> int:
        return len(self.origins)

    def __getstate__(self) -> dict[str, Any]:
        """The trees are stored once."""
        if self._list is not None:
            return {"list": self._list}
        return {"forest": self.forest, "origins": self.origins}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Members.__init__(self, state.get("forest"), state.get("origins", []))
        self._list = state.get("list")

    def refresh(self, owner: Model) -> None:
        """Takes in any edit of the list, or refit of a tree in it."""
        if self._list is None:
            return
        parts = map(_fitted_part, self._list)
        if not 0 < len(self._list) == len(self._listed) or not all(
            map(operator.is_, parts, self._listed)
        ):
            self.__dict__ = vars(Members.of_list(self._list, owner))

    def as_list(self, owner: Model) -> list[Any]:
        if self._list is None:
            return self._set_list([self._make_tree(index, owner) for index in range(len(self))])
        return self._list

    def trees(self) -> _core.Forest:
        if self.forest is None:
            raise TypeError("This needs every member to be one of bagwood's trees.")
        return self.forest

    def importances(self, threads: int) -> Floats:
        if self._importances is None:
            self._importances = self.trees().feature_importances(threads)
        return self._importances.copy()

    def columns(self, features: int) -> list[Array | None]:
        if self._list is not None:
            return [badge.columns if (badge := badge_of(member)) else None for member in self._list]
        return [
            origin and origin.recipe.columns(origin.number, features) for origin in self.origins
        ]

    def samples(self) -> list[Array]:
        samplers: dict[Recipe, _core.Sampler] = {}
        samples = []
        for index, origin in enumerate(self.origins):
            if origin is None or origin.recipe.given_columns is not None:
                raise NoSampleError(
                    f"estimators_[{index}] was fitted elsewhere, so it has no sample."
                )
            recipe = origin.recipe
            if recipe.lacks_weights:
                raise NoSampleError(
                    "The samples depend on weights or groups, which a file leaves out."
                )
            if recipe.sampling is None:
                samples.append(np.arange(recipe.rows, dtype=np.int32))
                continue
            if recipe not in samplers:
                samplers[recipe] = recipe.sampling.sampler(recipe.seed)
            samples.append(samplers[recipe].draw(origin.number).view(np.int32))
        return samples

    def _set_list(self, members: list[Any]) -> list[Any]:
        self._listed = list(map(_fitted_part, members))
        self._list = members
        return members

    def _make_tree(self, index: int, owner: Model) -> Tree:
        origin = self.origins[index]
        assert origin is not None
        tree: Tree = copy(origin.recipe.template)
        if origin.recipe.given_columns is None:
            tree.random_state = _core.member_seed(origin.recipe.seed, origin.number)
        tree._copy_schema(owner)
        forest = self.trees().member(index)
        columns = origin.recipe.columns(origin.number, owner.n_features_in_)
        if columns is not None:
            places = np.full(owner.n_features_in_, len(columns))
            places[columns] = np.arange(len(columns))
            forest = forest.move_features(places.tolist(), len(columns))
            tree.n_features_in_ = len(columns)
            own = enumerate(owner._columns.get(column, NUMBERS) for column in columns.tolist())
            tree._set_columns({place: column for place, column in own if column != NUMBERS})
            is_distinct = len(set(columns)) == len(columns)
            tree._labels = (
                tuple(owner._labels[i] for i in columns) if owner._labels and is_distinct else None
            )
        tree._adopt(forest)
        tree._badge = Badge(origin, columns, tree.tree_)
        return tree


def _origin_of(member: Any) -> Origin | None:
    badge = badge_of(member)
    if badge is None or (is_tree(member) and badge.tree is not member.tree_):
        return None
    return badge.origin


def _check_member(member: Any, index: int, owner: Model) -> None:
    name = f"estimators_[{index}]"
    if not is_tree(member):
        if not getattr(owner, "_takes_any_member", False):
            raise TypeError(f"{name} is a {type(member).__name__}, not one of bagwood's trees.")
        return
    member._check_fitted()
    owner._check_same_outputs(member._classes, member.n_outputs_, name)
    badge = badge_of(member)
    columns = (
        range(owner.n_features_in_) if badge is None or badge.columns is None else badge.columns
    )
    if member.n_features_in_ != len(columns) or max(columns) >= owner.n_features_in_:
        raise ValueError(
            f"{name} was fitted on other columns than the model's {owner.n_features_in_}."
        )
    if (
        member._labels
        and owner._labels
        and member._labels != tuple(owner._labels[i] for i in columns)
    ):
        raise ValueError(
            f"{name} has the columns {member._labels}, but the model has {owner._labels}."
        )


def _on_all_columns(tree: Tree, owner: Model) -> tuple[_core.Forest, Columns]:
    badge = badge_of(tree)
    if badge is None or badge.columns is None:
        return tree.tree_.forest, tree._columns
    places = badge.columns.tolist()
    schema = {at: EMPTY for at in owner._columns if at not in places}
    schema |= {places[own]: column for own, column in tree._columns.items()}
    return tree.tree_.forest.move_features(places, owner.n_features_in_), schema
