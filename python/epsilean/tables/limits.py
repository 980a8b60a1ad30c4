"""Sizes past which input is refused. `docs/input.md` lists them."""

MAX_INPUT_ROWS = 10**9
MAX_FILE_COLUMNS = 20_000
MAX_SCHEMA_COLUMNS = 10_000
MAX_CATEGORIES = 100_000
MAX_COLUMN_CELLS = 1_000_000  # in synthesis
MAX_MAGNITUDE = 1e100  # of a bound, so that sums of squares stay finite
MAX_COLUMN_WEIGHT = 1_000  # in clustering; the least is its inverse
MAX_RULES = 1_000  # of each kind
MAX_RECORD_BYTES = 2**20
MAX_HEAD_BYTES = 2**21  # of a text file's titles and header
MAX_TITLE_ROWS = 100
MAX_TITLE_CELLS = 200_000  # not empty; a wide file that lacks a column is refused quickly
MAX_WORKBOOK_BYTES = 4 * 2**30  # unpacked

# Not a limit on input: about this many cells are held in memory at a time.
BLOCK_CELLS = 2**20
