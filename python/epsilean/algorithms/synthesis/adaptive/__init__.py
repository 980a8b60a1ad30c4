"""The adaptive method: choose which marginals to measure, and fit a mixture to them."""
