-- Each key is a list of the times, in milliseconds, of the units charged to it, oldest first.
-- ARGV[1] is a JSON list of [now, amount, [[allowed, window], ...]], with one of KEYS for each
-- pair. A negative amount is a refund. The answer is JSON too: each pair's wait, or 0 if it has room.

-- Bounds the time that one charge can hold the server for. What is left over counts for nothing.
local MAX_TRIMMED = 100

local function time_at(key, index)
  return tonumber(redis.call('LINDEX', key, string.format('%d', index)))
end

local function wait_for(key, now, amount, allowed, window)
  if amount > allowed then return window end
  if allowed - amount >= redis.call('LLEN', key) then return 0 end
  return math.max(0, time_at(key, amount - allowed - 1) + window - now)
end

local function charge(key, now, amount, window)
  for _ = 1, amount + MAX_TRIMMED do
    if (time_at(key, 0) or now) > now - window then break end
    redis.call('LPOP', key)
  end
  -- The list must stay in order, even if another node's clock is ahead.
  local time = math.max(now, time_at(key, -1) or now)
  for _ = 1, amount do redis.call('RPUSH', key, string.format('%d', time)) end
  redis.call('PEXPIRE', key, string.format('%d', time - now + window))
end

local answers, offset = {}, 0
for number, request in ipairs(cjson.decode(ARGV[1])) do
  local now, amount, limits = unpack(request)
  local waits, has_room = {}, true
  for i, limit in ipairs(limits) do
    waits[i] = amount > 0 and wait_for(KEYS[offset + i], now, amount, unpack(limit)) or 0
    has_room = has_room and waits[i] == 0
  end
  for i, limit in ipairs(limits) do
    if amount < 0 then
      redis.call('LTRIM', KEYS[offset + i], 0, amount - 1)
    elseif has_room then
      charge(KEYS[offset + i], now, amount, limit[2])
    end
  end
  answers[number], offset = waits, offset + #limits
end
return cjson.encode(answers)
