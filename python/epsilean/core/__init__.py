"""The trusted part: lattice, statistics, noise, curator, accounting, ledger and receipt."""
