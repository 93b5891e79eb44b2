-- Prepended to read.lua and write.lua. KEYS are one shard of one ranking:
--   head       a hash: the stamp, the sizes of the next three, the board and period, and when it was last read
--   standings  a hash of groups of records. Each record follows a marker byte, which it cannot contain, and its slot
--   order      a sorted set of keys. Every score is 0, so they sort by their bytes
--   totals     a hash with three fields for each segment
--   undo       the undo log: the latest writes (steps), newest first, each starting with the stamp that it replaced
local head, standings, order, totals, undo = unpack(KEYS)

local function sizes()
    return redis.call('HLEN', standings) .. ' ' .. redis.call('ZCARD', order) .. ' ' .. redis.call('HLEN', totals)
end

-- A shard that has lost any of its keys gets an empty stamp, so it is refilled and never read.
local noted = redis.call('HMGET', head, 'stamp', 'sizes')
local stamp = noted[2] == sizes() and noted[1] or ''

-- A place is a field of `standings`, in four bytes, and the three bytes that precede a record in that group.
-- Returns the field, its group, and where the record starts and stops. If there is none, that is at the end.
local changed_groups = {}
local function locate(place)
    local field = place:sub(1, 4)
    local group = changed_groups[field] or redis.call('HGET', standings, field) or ''
    local start = group:find(place:sub(5, 7), 1, true)
    return field, group, start or #group + 1, start and group:find(place:sub(5, 5), start + 1, true) or #group + 1
end

-- For each argument from this one on, how many keys sort before it.
local function counts_from(first)
    local counts = {}
    for place = first, #ARGV do
        counts[place - first + 1] = redis.call('ZLEXCOUNT', order, '-', '(' .. ARGV[place])
    end
    return counts
end
