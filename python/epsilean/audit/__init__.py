"""Measure how much any Python mechanism leaks. A pass is evidence, never proof."""

from epsilean.audit.bounds import lower_bound
from epsilean.audit.neighbors import neighboring_tables
from epsilean.audit.search import assert_private
from epsilean.links import implements

__all__ = ["assert_private", "implements", "lower_bound", "neighboring_tables"]
