-- ARGV: the stamp that the reader is pinned to, the kind of question, and its arguments.
-- Returns the current stamp, the undo log's steps since the reader's stamp, and the answers from current data.
-- If the shard is lost, or the undo log does not reach back far enough, it returns only the stamp.
local pinned, question = ARGV[1], ARGV[2]

local steps, changed_keys = {}, 0
if stamp == '' or question == 'stamp' then
    return {stamp}
elseif stamp ~= pinned then
    repeat
        local step = redis.call('LINDEX', undo, #steps)
        if not step then
            return {stamp}
        end
        local keys, records = struct.unpack('>I4', step, #pinned + 1)
        steps[#steps + 1], changed_keys = step:sub(records), changed_keys + keys
    until step:sub(1, #pinned) == pinned
end

local answers = {}
if question == 'records' then
    for place = 3, #ARGV do
        local _, group, start, stop = locate(ARGV[place])
        answers[place - 2] = group:sub(start + 3, stop - 1)
    end
elseif question == 'counts' then
    answers = counts_from(3)
elseif question == 'keys' then
    -- Each range is widened by the most places that those steps can have shifted a key.
    for place = 3, #ARGV, 2 do
        local first = math.max(0, ARGV[place] - changed_keys)
        answers[#answers + 1] = {first, redis.call('ZRANGE', order, first, ARGV[place + 1] - 1 + changed_keys)}
    end
elseif question == 'near' then
    -- The count at a bound, and the keys within a span of it, widened likewise.
    local span, count = ARGV[3] + changed_keys, counts_from(4)[1]
    answers = {count, redis.call('ZRANGE', order, math.max(0, count - span), count + span)}
elseif question == 'totals' then
    answers = redis.call('HGETALL', totals)
end
return {stamp, steps, answers}
