"""Thin commands. They import the heavy libraries only when they run."""
