"""Every limit that a caller can reach, with its reason."""

# A request is held in memory whole.
BODY_BYTES = 16 * 1024 * 1024
# A parsed JSON value takes up to 100 bytes. A batch is exempt, since its `meta` may need more.
BODY_VALUES = 500_000
# A batch is one commit, and other writers wait behind it.
BATCH_ITEMS = 10_000
# Fewer than a batch, since each gets a reply with standings.
REPORTS_TOGETHER = 100
# Ids, names, parts and attribute values stay in memory for every player.
TEXT_BYTES = 256
# A game's name is stored in front of each of its players' ids.
GAME_BYTES = 64
# Of the `reason` that an admin gives for a change.
REASON_CHARACTERS = 1000
# A page carries one `meta` for each entry.
META_BYTES = 2048
# Readers of a page parse it recursively.
META_DEPTH = 32
# A page is read under the index lock.
PAGE_ENTRIES = 1000
SPAN = 100
HISTOGRAM_BUCKETS = 200
SEARCH_ENTRIES = 20
# Room for the namesakes of a large race. Anyone may search, so it is less than a page.
MOST_SEARCH_ENTRIES = 500
# Ids have no index of their words, so a search in them reads the ranking from the top.
SEARCHED_IDS = 100_000
# Each period of a history is read from a file or a ranking of its own.
HISTORY_PERIODS = 366
# A league's group is read whole, as one page.
GROUP_SIZE = 1000
# Each is listed with all its entries.
LISTED_GROUPS = 50
# A seat's division is stored in a byte.
DIVISIONS = 100
# A segment of fewer players than this would identify those in it who are anonymous.
SMALL_SEGMENT = 10
# A friend board is computed when asked.
FRIENDS = 100_000
# Each attribute name costs a column over all players.
ATTRIBUTE_NAMES = 256
DEVICES = 20
# A page carries each of these for each entry.
SHOWN_ATTRIBUTES = 8
# Each window and segment adds a tree update to every report.
WINDOWS = 16
SEGMENTS = 8
ROLLING_DAYS = 90
# A score is a signed 64-bit count of the board's unit; the range is symmetric so that it can be negated.
SCORE_UNITS = 2**63 - 1
DECIMALS = 9
# Each tiebreak is a part of every player's sort key.
TIEBREAKS = 4
# An outcome is stored as a 64-bit number in base 36.
OUTCOME_CHARACTERS = 12
# How far ahead a report's time may be. It allows for a sender's clock that runs fast.
FUTURE_SECONDS = 300
# Reports waiting for the committer. Past this, a quick 503 is better than a growing delay.
QUEUED_REPORTS = 100_000
TOKEN_SECONDS = 3600
# Listing a player's awards looks at every period that has settled within this many days.
AWARD_DAYS = 90
# A digest's text has to fit, with its fields filled in, in a push provider's 4 KiB.
TEMPLATE_CHARACTERS = 1000
LANGUAGES = 100
# A digest runs daily, so one run must end well before the next.
SPREAD_SECONDS = 12 * 3600
# Limits how many missed runs are sent together after an outage.
EXPIRES_SECONDS = 7 * 86_400
# An upload is spooled to the data folder. This is several times a CSV file of 100 million rows.
UPLOAD_BYTES = 32 * 1024**3
# Files kept between dry runs: enough for a few people at a preview, and soon gone, since they name players.
KEPT_UPLOADS = 4
KEPT_UPLOAD_SECONDS = 600
# The timeout for a whole JSON body, and for inactivity in an upload or an export.
BODY_SECONDS = 30
# The total size of the request bodies in memory at one time.
BODIES_BYTES = 8 * BODY_BYTES
# Each upload or export holds a thread, and a file or a copy of a ranking.
TRANSFERS = 8
# Each live stream holds a socket, and is visited once a second.
STREAMS = 10_000
STREAM_ENTRIES = 100
# Guards against zip bombs: a file may expand by this ratio, or to this size if that is more.
UNPACK_RATIO = 100
UNPACKED_BYTES = 64 * 1024 * 1024
# A line of a file is held whole, and a table holds every column for every row.
LINE_CHARACTERS = 1024 * 1024
FILE_COLUMNS = 1000
# A sheet is read as a full grid, from A1 to its furthest cell.
SHEET_CELLS = 50_000_000
# The bad rows that an import's reply lists. All are counted.
LISTED_ROWS = 1000
