"""The report on our own code that `epsilean audit` writes."""
