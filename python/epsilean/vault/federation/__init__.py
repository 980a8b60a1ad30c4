"""The gate that each site of a federation keeps in front of its own rows."""
