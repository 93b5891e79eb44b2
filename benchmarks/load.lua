-- Requests for wrk, made in turn from templates, and its totals as JSON.
-- Arguments: players, guilds, scores, a seed, then a path and a body ("" for a GET) for each template.

local players, guilds, scores, seed
local player, reports, turn = 0, 0, 0
local templates = {}

local fields = {
  player = function()
    player = math.random(players) - 1
    return string.format("user%012d", player)
  end,
  guild = function() return "g" .. player % guilds end, -- of the player named last
  board = function() -- of a thousand players; it also picks the next member
    player = math.random(players) - 1
    return "b" .. math.floor(player / 1000)
  end,
  member = function() return string.format("user%012d", player) end,
  score = function() return math.random(scores) - 1 end,
  id = function()
    reports = reports + 1
    return string.format("%07x%09d", seed, reports)
  end,
}

-- Parsed once, so that making requests takes little of the machine from the server.
local function compile(template)
  local pieces, makers = {}, {}
  for text, field in template:gmatch("([^<]*)<(%a+)>") do
    makers[#makers + 1] = assert(fields[field], field)
    pieces[2 * #makers - 1], pieces[2 * #makers] = text, ""
  end
  pieces[#pieces + 1] = template:match("[^>]*$")
  return function()
    for index, make in ipairs(makers) do pieces[2 * index] = make() end
    return table.concat(pieces)
  end
end

function init(args)
  players, guilds, scores, seed = tonumber(args[1]), tonumber(args[2]), tonumber(args[3]), tonumber(args[4])
  math.randomseed(seed)
  for index = 5, #args, 2 do
    local body = args[index + 1]
    templates[#templates + 1] = { path = compile(args[index]), body = body ~= "" and compile(body) }
  end
end

function request()
  turn = turn % #templates + 1
  local template = templates[turn]
  if template.body then return wrk.format("POST", template.path(), nil, template.body()) end
  return wrk.format("GET", template.path())
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"requests": %d, "seconds": %f, "p99_ms": %f, "max_ms": %f, "refused": %d, "socket_errors": %d}',
    summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3, latency.max / 1e3,
    errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
