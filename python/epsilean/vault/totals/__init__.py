"""Exact values of the statistics. `fast/` holds accelerators of the plain definitions here."""
