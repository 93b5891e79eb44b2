-- Prepended to read.lua and write.lua. KEYS are one shard of one ranking:
--   head       a hash: the stamp, the sizes of the next three, the board and period, and when it was last read
--   standings  a hash from player number to record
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

-- `unpack` fails at 8,000 values. The number is even, so that pairs stay together.
local AT_ONCE = 2000
