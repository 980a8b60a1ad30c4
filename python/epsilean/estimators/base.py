"""What a fitted private clustering can do, however it was fitted."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from epsilean.clustering.clusters import ClusterRelease
from epsilean.clustering.features import FeatureSpace, read_space, without_ids
from epsilean.clustering.stored import load_clusters, space_of
from epsilean.core.accounting import Number
from epsilean.core.arrays import FloatArray
from epsilean.core.ledger import Ledger
from epsilean.errors import InputError
from epsilean.release.job import Warnings
from epsilean.tables.header import Header
from epsilean.tables.schema import positional_names
from epsilean.vault import nonprivate

# What a pickle calls each field of a release.
_PICKLED = {"centers": "means", "sizes": "sizes", "error_bar": "error_bar", "receipt": "receipt"}


@dataclass(eq=False, repr=False)
class ReleasedClusters(ClusterMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass's `fit` makes a release and calls `_keep`. Nothing else is remembered.

    Labels, distances and scores are computed from the rows that they are given, so they are as
    private as those rows. That is also why there is no `labels_` and no `inertia_`.
    """

    # `KMeans` describes these. A stored pickle that predates one gets its default.
    n_clusters: int = 8
    _: KW_ONLY
    bounds: Any = None
    schema: Any = None
    radius: float | None = None
    epsilon: Number | None = None
    delta: Number | None = None
    rho: Number | None = None
    scale: bool = True
    neighbors: str | None = None
    person: str | None = None
    rows_per_person: int | None = None
    ledger: Ledger | str | os.PathLike[str] | None = None
    curator: str = "python"
    insecure_seed: int | None = None

    @classmethod
    def load(cls, directory: str | os.PathLike[str]) -> Self:
        """Return the fitted model of a release's folder, from `save` or from the command line.

        It predicts exactly as the model that made the folder did. It has no budget for a `fit`.
        """
        release = load_clusters(directory)
        space = release.space
        if space.lattice.radius is None:
            model = cls(len(release.means), schema=release.receipt["schema"], scale=space.scale)
        else:
            model = cls(len(release.means), radius=space.lattice.radius)
        model._keep(release, real_names(space))
        return model

    def __getstate__(self) -> dict[str, Any]:
        """Keep plain values only, so that a pickle outlives any move of an internal module."""
        state = dict(super().__getstate__())
        if (release := state.get("_release")) is not None:
            state["_release"] = {key: getattr(release, name) for key, name in _PICKLED.items()}
            # A model may be published, so it keeps no list of IDs and no private number of rows.
            person, schema = release.receipt["guarantee"].get("person"), self.schema
            if isinstance(schema, Mapping) and (person or "file" in schema):
                state["schema"] = release.receipt["schema"]
            if isinstance(self.bounds, Mapping) and person:
                kept = without_ids(tuple(self.bounds), person)
                state["bounds"] = {name: self.bounds[name] for name in kept}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if (stored := state.get("_release")) is not None:
            values = stored if isinstance(stored, dict) else vars(stored)
            space = space_of(values["receipt"])
            state["_release"] = ClusterRelease(space, *(values[name] for name in _PICKLED))
        super().__setstate__(state)

    def _space(self, header: Callable[[], tuple[str, ...]], person: str | None) -> FeatureSpace:
        sizes = {"bounds": self.bounds, "schema": self.schema, "radius": self.radius}
        return read_space(header, **sizes, scale=self.scale, person=person)

    def _keep(self, release: ClusterRelease, names: tuple[str, ...] | None) -> None:
        """Store a release, and those of a header's `names` that it used."""
        self._release = release
        self.cluster_centers_ = release.means.copy()
        self.cluster_sizes_ = release.sizes.copy()
        self.receipt_ = release.receipt
        if names is not None:
            # A column that was not used may owe its name to one row, as a one-hot column does.
            used = Header(names, "the table").locate(release.space.schema.names)
            names = tuple(names[position] for position in sorted(used))
        self.n_features_in_ = len(release.space.schema.names if names is None else names)
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)

    def predict(self, X: Any) -> NDArray[np.int32]:
        """Return the nearest centre of each row. Not private."""
        labels = [block.argmin(axis=1) for block in self._squared_distances(X)]
        return np.concatenate([np.empty(0, int), *labels]).astype(np.int32)

    def fit_predict(self, X: Any, y: object = None) -> NDArray[np.int32]:
        """Fit, then return the nearest centre of each row. The labels are not private."""
        return self.fit(X).predict(X)  # type: ignore[no-any-return]

    def transform(self, X: Any) -> FloatArray:
        """Return each row's distance to each centre, in the widest column's units. Not private."""
        blocks = list(self._squared_distances(X))
        distances = np.concatenate([np.empty((0, len(self.cluster_centers_))), *blocks])
        return np.asarray(np.sqrt(distances, out=distances))

    def score(self, X: Any, y: object = None) -> float:
        """Return minus the sum of squared distances to the nearest centre. Not private."""
        return -float(sum(block.min(axis=1).sum() for block in self._squared_distances(X)))

    def save(self, directory: str | os.PathLike[str]) -> Path:
        """Write the centres, the sizes, a plot and the receipt to a new or empty folder."""
        check_is_fitted(self)
        return self._release.save(directory)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name the columns of `transform`: `kmeans0`, `kmeans1` and so on."""
        check_is_fitted(self)
        if input_features is not None and not self._has_spare_columns(input_features):
            if len(input_features) != self.n_features_in_:
                raise InputError(
                    f"input_features should have length equal to {self.n_features_in_}, "
                    f"not {len(input_features)}."
                )
            if list(getattr(self, "feature_names_in_", input_features)) != list(input_features):
                raise InputError("input_features is not equal to feature_names_in_.")
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{j}" for j in range(len(self.cluster_centers_))], dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.non_deterministic = self.insecure_seed is None
        return tags

    def _has_spare_columns(self, names: Any) -> bool:
        return hasattr(self, "feature_names_in_") and set(self.feature_names_in_) < set(names)

    def _squared_distances(self, X: Any) -> Iterator[FloatArray]:
        check_is_fitted(self)
        return chain.from_iterable(map(self._distances_of_part, nonprivate.parts(X)))

    def _distances_of_part(self, X: Any) -> Iterator[FloatArray]:
        space, table = self._release.space, self._like_fitted(X)
        expected, width = len(space.schema.names), _unnamed_width(table, space.schema.names)
        if width is not None and width != expected:
            raise InputError(
                f"X has {width} features, but {type(self).__name__} is expecting {expected} "
                "features as input." + " Reshape your data: one row is [[1, 2]]." * (width == 1)
            )
        centers = space.completed(self.cluster_centers_)
        return nonprivate.squared_distances(table, space.schema, space.lattice, centers, Warnings())

    def _like_fitted(self, X: Any) -> Any:
        """Match columns by position when only one of `X` and the fitted table has names."""
        fitted, wanted = getattr(self, "feature_names_in_", None), self._release.space.schema.names
        if fitted is not None:
            alike = isinstance(X, np.ndarray) and X.shape[1:] == fitted.shape
            return dict(zip(fitted, X.T, strict=True)) if alike else X
        names = column_labels(X)
        if names is not None and real_names(self._release.space) is None:
            return X if set(wanted) <= set(names) else np.asarray(X)
        return X


def _unnamed_width(table: Any, wanted: Sequence[str]) -> int | None:
    """Return the number of columns of a table that has no names, if all its rows agree on it."""
    if isinstance(table, list | tuple):
        widths = {
            None if isinstance(row, Mapping) else len(row) if _is_row(row) else 1
            for row in table
            if row is not None
        }
        return widths.pop() if len(widths) == 1 else None
    shape = tuple(getattr(table, "shape", ()))
    return shape[1] if len(shape) == 2 and column_labels(table, wanted) is None else None


def _is_row(row: object) -> bool:
    return isinstance(row, list | tuple) or getattr(row, "ndim", 0) > 0


def real_names(space: FeatureSpace) -> tuple[str, ...] | None:
    """Return the columns' names, unless they only stand for positions."""
    names = space.schema.names
    return None if names == positional_names(len(names)) else names


def column_labels(table: Any, wanted: Sequence[str] = ()) -> tuple[str, ...] | None:
    """Return the names in a frame's header, or None. Numbers are names only if they are wanted."""
    labels = getattr(table, "column_names", getattr(table, "columns", None))
    if labels is None:
        return None
    names = tuple(map(str, labels))
    named = all(isinstance(label, str) for label in labels) or (wanted and {*wanted} <= {*names})
    return names if named else None
