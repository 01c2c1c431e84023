/**
 * The store's operations as Redis scripts.
 *
 * A bucket is a string of four 8-byte fields: epoch, generation, ceiling, seen. A timeline is one list, so that it can
 * only be evicted whole: a header (generation, version, built, floor), and then 8-byte ids, oldest first.
 * In each script, KEYS[1] is the bucket.
 */
import { script } from "../redis/redis.js";

const PRELUDE = /* lua */ `
  local call, sub = redis.call, string.sub
  local EPOCH, BUCKET_GENERATION, CEILING, SEEN = 1, 2, 3, 4
  local GENERATION, VERSION, BUILT, FLOOR = 1, 2, 3, 4
  local function field(fields, n) return sub(fields, n * 8 - 7, n * 8) end
  -- Lua's numbers are doubles, and its strings compare by locale, so positions are compared in halves.
  local function above(a, b)
    local aHigh, aLow = struct.unpack('>I4I4', a)
    local bHigh, bLow = struct.unpack('>I4I4', b)
    return aHigh > bHigh or (aHigh == bHigh and aLow > bLow)
  end
  local bucket = call('GET', KEYS[1])
  local function headerOf(key)
    local header = bucket and call('LINDEX', key, '0')
    return header and field(header, GENERATION) == field(bucket, BUCKET_GENERATION) and header
  end
`;

const PUSH = /* lua */ `
  -- Pushes the ids from first to last of a packed string, and gives the list's length.
  local function push(command, key, packed, first, last)
    local length
    for start = first, last, 1000 do
      local count = math.min(1000, last - start + 1)
      local ids = {struct.unpack(string.rep('c8', count), packed, start * 8 - 7)}
      length = call(command, key, unpack(ids, 1, count))
    end
    return length
  end
`;

/**
 * ARGV: upTo, count + 1, seconds to live or ''. Gives the bucket, the header and the ids, as one string. The first
 * range that is tried is the newest, which is right unless a cursor points further down.
 */
export const FETCH = script(/* lua */ `${PRELUDE}
  local key, upTo, wanted = KEYS[2], ARGV[1], tonumber(ARGV[2])
  local header = headerOf(key)
  if not header then return false end
  if ARGV[3] ~= '' then call('EXPIRE', key, ARGV[3]) end
  local ids = call('LRANGE', key, '-' .. ARGV[2], '-1')
  if #ids[#ids] == 8 and above(ids[#ids], upTo) then
    local low, high = 0, call('LLEN', key) - 1
    while low < high do
      local middle = math.ceil((low + high) / 2)
      if above(call('LINDEX', key, middle), upTo) then high = middle - 1 else low = middle end
    end
    ids = call('LRANGE', key, math.max(0, low - wanted + 1), low)
  end
  return bucket .. header .. table.concat(ids, '', #ids[1] == 8 and 1 or 2)
`);

/** ARGV: the fields epoch, version, upTo, floor and a fresh generation; the ids, oldest first; seconds to live. */
export const INSTALL = script(/* lua */ `${PRELUDE}${PUSH}
  local key, ids = KEYS[2], ARGV[2]
  local epoch, version, built, floor, generation = struct.unpack('c8c8c8c8c8', ARGV[1])
  if not bucket or field(bucket, EPOCH) ~= epoch then
    bucket = epoch .. generation .. built .. built
    call('SET', KEYS[1], bucket)
  end
  local header, ceiling = headerOf(key), field(bucket, CEILING)
  if header and above(field(header, VERSION), version) then return end
  if above(ceiling, built) then
    if header and field(header, VERSION) == version then return end
    built, floor, ids = ceiling, ceiling, ''
  end
  call('DEL', key)
  call('RPUSH', key, field(bucket, BUCKET_GENERATION) .. version .. built .. floor)
  push('RPUSH', key, ids, 1, #ids / 8)
  call('EXPIRE', key, ARGV[3])
`);

/** ARGV: the fields epoch, version, upTo and floor; the ids, newest first; the cap. */
export const EXTEND = script(/* lua */ `${PRELUDE}${PUSH}
  local key, ids = KEYS[2], ARGV[2]
  local epoch, version, upTo, floor = struct.unpack('c8c8c8c8', ARGV[1])
  local header = headerOf(key)
  if not header or field(bucket, EPOCH) ~= epoch then return end
  if field(header, VERSION) ~= version or field(header, FLOOR) ~= upTo then return end
  local count = math.max(0, math.min(#ids / 8, ARGV[3] + 1 - call('LLEN', key)))
  if count < #ids / 8 then floor = field(ids, count + 1) end
  header = sub(header, 1, 24) .. floor
  if count == 0 then return call('LSET', key, 0, header) end
  -- Redis may refuse a script's first write for want of memory, but never a later one.
  call('LSET', key, 0, field(ids, 1))
  push('LPUSH', key, ids, 2, count)
  call('LPUSH', key, header)
`);

/**
 * KEYS: the bucket, and then timelines. ARGV: the fields epoch, from, to and seen; for each timeline a 4-byte count;
 * all their ids, oldest first; the cap; the length to trim to.
 */
export const APPEND = script(/* lua */ `${PRELUDE}${PUSH}
  local epoch, from, to, seen = struct.unpack('c8c8c8c8', ARGV[1])
  if not bucket or field(bucket, EPOCH) ~= epoch or field(bucket, CEILING) ~= from then return false end
  if above(field(bucket, SEEN), seen) then seen = field(bucket, SEEN) end
  call('SET', KEYS[1], sub(bucket, 1, 16) .. to .. seen)

  local counts, ids, cap, trimmed = ARGV[2], ARGV[3], tonumber(ARGV[4]), tonumber(ARGV[5])
  local last, written = 0, 0
  for n = 2, #KEYS do
    local key, first = KEYS[n], last + 1
    last = last + struct.unpack('>I4', counts, n * 4 - 7)
    local header = headerOf(key)
    if header then
      local built = field(header, BUILT)
      while first <= last and not above(field(ids, first), built) do first = first + 1 end
      local length = push('RPUSH', key, ids, first, last)
      written = written + last - first + 1
      if length and length - 1 > cap then
        -- The newest id to go becomes the floor, and the header takes its place.
        local cut = tostring(length - 1 - trimmed)
        local floor = call('LINDEX', key, cut)
        call('LTRIM', key, cut, '-1')
        call('LSET', key, '0', sub(header, 1, 24) .. floor)
      end
    end
  end
  return written
`);

/** Describes the server that holds KEYS[1], if it allows INFO. */
export const MEMORY = script(/* lua */ `
  local info = redis.pcall('INFO', 'server', 'memory')
  if type(info) ~= 'string' then return false end
  return {info:match('run_id:(%x%x%x%x%x%x%x%x)'), info:match('used_memory:(%d+)'), info:match('maxmemory:(%d+)')}
`);

export const GET = script("return redis.call('GET', KEYS[1])");
export const DELETE = script("return redis.call('DEL', KEYS[1])");
