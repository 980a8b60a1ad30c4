"""Loads the data set that the settings name."""

from epsilean.errors import InputError
from epsilean.evaluation.datasets.files import Store
from epsilean.evaluation.datasets.folktables import load_folktables
from epsilean.evaluation.datasets.population import Client, Population
from epsilean.evaluation.datasets.stackoverflow import load_stackoverflow
from epsilean.evaluation.experiment.settings import Settings
from epsilean.evaluation.mixture import gaussian_mixture

# A Gaussian vector's norm exceeds its mean by this many deviations with a chance under 1e-7.
_TAIL_DEVIATIONS = 6


def _mixture(settings: Settings) -> Population:
    mixture = gaussian_mixture(
        settings.data_seed,
        n_clients=settings.num_train_clients,
        rows_per_client=settings.samples_per_client,
        n_validation_clients=settings.num_val_clients,
        n_components=settings.K,
        dimension=settings.dim,
        variance=float(settings.variance),
        server_rows_per_component=settings.samples_per_mixture_server,
        uniform_server_rows=settings.num_uniform_server,
    )
    diagonal, deviation = settings.dim**0.5, float(settings.variance) ** 0.5
    return Population(
        list(map(Client, mixture.clients, mixture.labels)),
        list(map(Client, mixture.validation_clients, mixture.validation_labels)),
        mixture.server_rows,
        radius=diagonal + deviation * (diagonal + _TAIL_DEVIATIONS),
    )


def load_population(settings: Settings, store: Store) -> tuple[Population, list[str]]:
    """Return the data, and warnings about it."""
    if settings.dataset == "GaussianMixtureUniform":
        return _mixture(settings), []
    typical, other = 2 * settings.samples_per_mixture_server, settings.num_uniform_server
    server = {"typical_rows": typical, "other_rows": other, "seed": settings.data_seed}
    if settings.dataset == "folktables":
        population = load_folktables(store, int(settings.filter_label), **server)
    else:
        population = load_stackoverflow(store, settings.topics_list, **server)
    found = len(population.server_rows)
    if not found or not any(len(client.rows) for client in population.training):
        raise InputError(
            f"The {settings.dataset} data in {store.root} have no rows for the "
            f"{'clients' if found else 'server'}. Check --data, and that its files are complete."
        )
    short = f"The data have only {found:,} of the {typical + other:,} server rows asked for."
    return population, [short] if found < typical + other else []
