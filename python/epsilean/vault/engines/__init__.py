"""Engines hold the rows and return exact integer totals to the curator."""
