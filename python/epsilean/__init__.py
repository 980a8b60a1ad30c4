"""Private clusters and synthetic tables, with every privacy claim proved in Lean."""
