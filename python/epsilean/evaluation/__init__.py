"""Exact costs, sweeps and the papers' experiments. Nothing here is private."""
