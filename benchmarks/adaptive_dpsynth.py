"""One synthetic table from Google's dpsynth 0.3 on mbi 2.0, for `adaptive_peers.py`.

dpsynth pins its own jax, so this runs in an environment of its own:
`python adaptive_dpsynth.py GIVEN.npz MADE.npz` reads rows of cells and the settings, and writes
synthetic rows and their CPU seconds.

Selecting, measuring, fitting and sampling are the peer's own. One step is replaced. In every round,
AIM has jax compile a program for each candidate's marginal, which takes far longer than the rest.
numpy computes the same marginals here, and each run checks that against the peer's function.
"""

import json
import resource
import sys
import time
from itertools import combinations
from types import SimpleNamespace
from typing import Any

import jax
import mbi
import numpy as np
import opt_einsum
from absl import logging
from dpsynth import discrete_mechanisms
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

Clique = tuple[str, ...]


def conditionals(potentials: Any) -> list[Any]:
    """Return einsum's operands for each column's probabilities, given the columns eliminated later.

    The potentials themselves are logarithms, and too far apart to exponentiate.
    """
    domain = potentials.domain
    factors = [(f.domain.attributes, np.asarray(f.values)) for f in potentials.tables.values()]
    operands: list[Any] = []
    for column in mbi.junction_tree.greedy_order(domain, potentials.cliques)[0]:
        near = [factor for factor in factors if column in factor[0]]
        factors = [factor for factor in factors if column not in factor[0]]
        scope = [column, *sorted({name for names, _ in near for name in names} - {column})]
        joint = np.zeros([domain[name] for name in scope])
        for names, logs in near:
            padded = np.expand_dims(logs, tuple(range(len(names), len(scope))))
            joint += np.moveaxis(padded, range(len(names)), [*map(scope.index, names)])
        factors.append((scope[1:], logsumexp(joint, axis=0)))
        operands += [softmax(joint, axis=0), scope]
    return operands


def marginals(potentials: Any, cliques: list[Clique], total: float) -> dict[Clique, Any]:
    operands = conditionals(potentials)

    def marginal(clique: Clique) -> Any:
        counts = float(total) * opt_einsum.contract(*operands, clique, optimize="greedy").ravel()
        return SimpleNamespace(datavector=lambda flatten=True: counts)

    return {clique: marginal(clique) for clique in cliques}


def check_marginals(model: Any, clique: Clique) -> None:
    ours = marginals(model.potentials, [clique], model.total)[clique]
    theirs = mbi.marginal_oracles.variable_elimination(model.potentials, clique, model.total)
    np.testing.assert_allclose(ours.datavector(), theirs.datavector(), atol=1e-6)


def synthesize(codes: NDArray[np.int64], given: dict[str, Any]) -> NDArray[np.int64]:
    names = [f"x{column}" for column in range(codes.shape[1])]
    data = mbi.Dataset(dict(zip(names, codes.T, strict=True)), mbi.Domain(names, given["sizes"]))
    configure = getattr(discrete_mechanisms, given["mechanism"] + "Config")
    mechanism = discrete_mechanisms.DiscreteConfig(
        configure(workload=list(combinations(names, 2)), **given["settings"]),
        compress_columns=given["compress"],
    ).calibrate(**given["budget"])
    # mbi draws its rows from numpy's global generator.
    np.random.seed(given["seed"])
    result = mechanism(np.random.default_rng(given["seed"]), data)
    if given["mechanism"] == "AIM":
        check_marginals(result.model, (names[0], names[-1]))
    made = result.synthetic_data.to_dict()
    return np.column_stack([made[name] for name in names]).astype(np.int64)


if __name__ == "__main__":
    # mbi asks for both of these settings.
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_enable_compilation_cache", False)
    mbi.marginal_oracles.bulk_variable_elimination = marginals
    # The table of losses is only printed, and is compiled anew in every round.
    mbi.callbacks.default = lambda *_: None
    logging.use_absl_handler()
    logging.set_verbosity(logging.INFO)
    stored = np.load(sys.argv[1])
    given = json.loads(str(stored["given"]))
    resource.setrlimit(resource.RLIMIT_CPU, (given["limit"], given["limit"]))
    start = time.process_time()
    rows = synthesize(stored["codes"], given)
    np.savez_compressed(sys.argv[2], rows=rows, seconds=time.process_time() - start)
