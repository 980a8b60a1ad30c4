"""The Gaussian mixture on which Scott, Lampert and Saulpic (ICML 2025) test FedDP-KMeans."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Labels = NDArray[np.int64]


@dataclass(frozen=True)
class Mixture:
    """Clients' rows with their components, and the server's public rows."""

    means: NDArray[np.float64]
    clients: list[Matrix]
    labels: list[Labels]
    validation_clients: list[Matrix]
    validation_labels: list[Labels]
    server_rows: Matrix


def gaussian_mixture(
    seed: int = 0,
    *,
    n_clients: int = 100,
    rows_per_client: int = 1000,
    n_validation_clients: int = 0,
    n_components: int = 10,
    dimension: int = 100,
    variance: float = 0.5,
    server_rows_per_component: int = 20,
    uniform_server_rows: int = 100,
) -> Mixture:
    """Draw equally likely spherical components, with means uniform in the unit cube.

    The server gets fresh rows from each component, then rows that are uniform in the cube.
    """
    generator = np.random.default_rng(seed)
    means = generator.random((n_components, dimension))

    def draw(labels: Labels) -> Matrix:
        noise = generator.normal(0, np.sqrt(variance), (len(labels), dimension))
        return (means[labels] + noise).astype(np.float32)

    def draw_clients(count: int) -> tuple[list[Matrix], list[Labels]]:
        labels = list(generator.integers(n_components, size=(count, rows_per_client)))
        return [draw(own) for own in labels], labels

    training = draw_clients(n_clients)
    typical = draw(np.repeat(np.arange(n_components), server_rows_per_component))
    uniform = generator.random((uniform_server_rows, dimension), dtype=np.float32)
    validation = draw_clients(n_validation_clients)
    return Mixture(means, *training, *validation, np.concatenate([typical, uniform]))
