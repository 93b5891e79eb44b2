-- ARGV: the expected stamp, the next stamp, the board and period (if given, the shard is emptied first), the time,
-- the undo log's new step (if any), four counts, then that many arguments for ZREM, ZADD, the records and the totals.
-- Any further arguments are bounds. Returns the shard's resulting stamp and, if it wrote, their counts from before.
-- Idempotent: a second run finds the stamp changed, and does nothing.
local expected, following, about, now, step = unpack(ARGV, 1, 5)
local UNDO_STEPS, UNDO_MILLISECONDS = 64, 10000
-- `unpack` fails at 8,000 values. The number is even, so that pairs stay together.
local AT_ONCE = 2000
if stamp ~= expected then
    return {stamp}
end
local counts = counts_from(10 + ARGV[6] + ARGV[7] + ARGV[8] + ARGV[9])

-- A script that fails is not rolled back, so the shard is without a stamp until the last line.
redis.call('HDEL', head, 'stamp')
if about ~= '' then
    redis.call('UNLINK', standings, order, totals)
    redis.call('HSET', head, 'about', about, 'read', now)
end

local first = 10
for place, change in ipairs({{'ZREM', order}, {'ZADD', order}}) do
    local last = first + ARGV[5 + place] - 1
    for start = first, last, AT_ONCE do
        redis.call(change[1], change[2], unpack(ARGV, start, math.min(start + AT_ONCE - 1, last)))
    end
    first = last + 1
end
for place = first, first + ARGV[8] - 1 do
    local field, group, start, stop = locate(ARGV[place])
    changed_groups[field] = group:sub(1, start - 1) .. ARGV[place]:sub(5) .. group:sub(stop)
end
for field, group in pairs(changed_groups) do
    redis.call('HSET', standings, field, group)
end
first = first + ARGV[8]
for place = first, first + ARGV[9] - 1, 4 do
    local segment, players, high, low = unpack(ARGV, place, place + 3)
    if redis.call('HINCRBY', totals, segment .. 'p', players) == 0 then
        redis.call('HDEL', totals, segment .. 'p', segment .. 'h', segment .. 'l')
    else
        redis.call('HINCRBY', totals, segment .. 'h', high)
        redis.call('HINCRBY', totals, segment .. 'l', low)
    end
end

if step == '' then
    redis.call('UNLINK', undo)
else
    redis.call('LPUSH', undo, expected .. step)
    redis.call('LTRIM', undo, 0, UNDO_STEPS - 1)
    redis.call('PEXPIRE', undo, UNDO_MILLISECONDS)
end
redis.call('HSET', head, 'stamp', following, 'sizes', sizes())
return {following, counts}
