"""Sizes past which a synthesis is refused. All concern public values, and the docs list them."""

MAX_ADAPTIVE_COLUMNS = 200
MAX_FAVORED_MARGINALS = 200_000
# More declared bins than this are ignored by the adaptive method, which learns its own.
MAX_ADAPTIVE_BINS = 1_000
# The sets of values that rules tell apart, in one column and in all. Each needs a bin of its own.
MAX_RULE_KINDS, MAX_ALL_RULE_KINDS = 300, 2_000

# The methods that hold the whole contingency table.
MAX_COLUMNS = 32
MAX_TABLE_CELLS = 2_000_000
MAX_MARGINALS = 1_000
MAX_NOISY_COUNTS = 2_000_000
MAX_LISTED_QUERIES = 10_000

MAX_OUTPUT_ROWS = 10_000_000
MAX_OUTPUT_BYTES = 2**30

# Listing the net: its members, times the number of queries or `MIN_QUERIES` if that is more.
MAX_LISTING_WORK = 5 * 10**9
MIN_QUERIES = 10
MAX_QUERY_MATRIX = 10**7
# Counting the net: the weighted entries of the recurrence's table, and those of one cell.
MAX_COUNTING_WORK = 10**7
MAX_COUNTING_WIDTH = 10**6
MAX_COUNTING_CELLS = 10_000
# A net with fewer rows than this is used only if the user, or the data's size, asks for it.
MIN_NET_ROWS = 10
