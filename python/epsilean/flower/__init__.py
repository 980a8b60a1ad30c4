"""The Flower apps: `epsilean.flower.server:app` and `epsilean.flower.client:app`."""
