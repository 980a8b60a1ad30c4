"""Describes a synthetic table in charts and words. It is given released values only."""
