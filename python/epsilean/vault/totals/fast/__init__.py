"""Compiled loops over rows. Importing one loads numba, so callers do it as late as they can."""
