"""The curator that is compiled from Lean: Python hands it the rows, and then only relays."""
