"""Sizes that trade speed for memory and never change an answer. Tests shrink them."""

# Members in a leaf of the tree, and children of a branch. At least 4 each.
LEAF_SLOTS = 64
BRANCH_SLOTS = 32
# From this size, a ranking that holds most players is laid out by player number and needs no hash table.
DENSE_MEMBERS = 50_000
# Moving one member in a tree takes about as long as sorting this many.
MEMBERS_A_MOVE = 8
# Receipts held in memory before they are sorted into a run, and how many runs of one size are merged.
RECEIPT_TAIL = 65_536
RUNS_MERGED = 6
# A ranking made from fewer reports than this is folded again when needed, rather than saved.
SAVED_REPORTS = 10_000
# Other periods than the current stay in memory once read, within these bounds. The last read always does.
CACHED_RANKINGS = 1000
CACHED_BYTES = 512 << 20
# The current rankings of boards with fewer reports than SAVED_REPORTS. Each takes 12 kB or more.
SMALL_RANKINGS = 30_000
# Those that no key has read have bounds of their own. Each that is open slows its board's writes.
STRANGERS_BYTES = 64 << 20
STRANGERS_OPEN_RANKINGS = 2
# The files of rankings that are not in memory may take this much, or as much as the others if that is more.
SAVED_BYTES = 512 << 20
# The files of finished periods' ranks that one window of a board keeps, for players' histories.
RANK_FILES = 400
# The rows of such a file that are sorted at a time.
RANK_RUN_ROWS = 1 << 20
# The candidates that a search lists at a time. A quarter as many need no index.
SEARCH_STEP = 16_384
# What a player's reports amount to is remembered once they are this many, within this much memory for all.
LONG_HISTORY = 2048
SUMMARY_BYTES = 32 * 1024 * 1024
# Changes to players that are listed for rankings to follow. One that is further behind checks everyone.
LISTED_CHANGES = 1_000_000
# The most reports or players worked on in one hold of the index lock. At most 2048, the rows of a log entry.
STEP = 2048
# Rows of long work that one kernel call takes, so that other threads get the GIL in between.
GIL_STEP = 4096
# The seats of a league that are ranked in one hold of the index lock, and that one commit moves.
LEAGUE_STEP = 16_384
MOVED_SEATS = 4096
# Files are written, checked and read in pieces of this size, which is that of a huge page.
PIECE_BYTES = 2 << 20
# Rows that compaction sorts at a time, and the players in each range that it merges.
REDUCED_ROWS = 131_072
# A snapshot is taken once a restart would replay this many reports, or a tenth as many commits.
SNAPSHOT_REPORTS = 1_000_000
HOUSEKEEPING_SECONDS = 1.0
# On a shared ledger, another server takes over an accepted import that has made no progress for this long.
STALLED_IMPORT_SECONDS = 2.0
# The extra time that other servers get to count a large board under its new rules.
RECOUNT_LEAD_SECONDS = 1.5

# Of a sharded index. The reports or players in one script, during which a shard answers no one else.
SHARD_STEP = 4096
# A larger period is built in slices of about this many players, for a refill, an export or a digest.
SLICE_PLAYERS = 1_000_000
# How many such periods from before the previous one a server keeps in the shards. Strangers get as many more.
OLD_RANKINGS = 2
# A deep page is read once its place in every shard is known to within this many members.
SHARD_SLACK = 64
# The rankings whose place in the log a server remembers. It asks the shards about any other.
FOLLOWED_RANKINGS = 20_000
# How long reads wait for a refill before they are refused, and how long a silent filler keeps its claim.
REFILL_PATIENCE_SECONDS = 2.0
# If the shards cannot show what a commit changed, a period of up to this many reports is built to find out.
TRACED_ROWS = 100_000
ABANDONED_REFILL_SECONDS = 5.0
