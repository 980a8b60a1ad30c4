"""Laws on the integers from -300 to 300, as logarithms of their masses, and their divergences."""

import numpy as np
from scipy.special import logsumexp

SUPPORT = np.arange(-300, 301)


def normalized(log_weights):
    return log_weights - logsumexp(log_weights)


def gaussian_law(sigma_squared, center):
    return normalized(-((SUPPORT - center) ** 2) / (2 * float(sigma_squared)))


def laplace_law(scale, center):
    return normalized(-abs(SUPPORT - center) / float(scale))


def least_rho(p, q, orders=(1.001, 1.1, 1.5, 2, 4)):
    """Return the ρ that these Rényi orders demand."""
    return max(logsumexp(a * p + (1 - a) * q) / (a * (a - 1)) for a in orders)


def hockey_stick(p, q, epsilon):
    """Return the least δ at this ε."""
    return np.maximum(np.exp(p) - np.exp(epsilon + q), 0).sum()
