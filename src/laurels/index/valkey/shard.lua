-- Prepended to read.lua and write.lua. KEYS are one shard of one ranking:
--   head       a hash: the stamp, the sizes of the next three, the board and period, and when it was last read
--   standings  a hash of groups of records. A group is a MessagePack map from slot to record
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

-- Returns the group and the slot that a string's first six bytes name. Each group is read once.
local groups = {}
local function group_at(place)
    local field = place:sub(1, 4)
    local group = groups[field]
    if not group then
        local stored = redis.call('HGET', standings, field)
        group = stored and cmsgpack.unpack(stored) or {}
        groups[field] = group
    end
    return group, (struct.unpack('>H', place, 5))
end
