"""The public side of a federation that does not trust its server. Nothing here sees a row."""
