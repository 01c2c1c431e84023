/**
 * The store's operations as Redis scripts. The first key is always the bucket. Every field and entry has 8 bytes.
 *
 * A bucket is a string: epoch, generation, ceiling, seen. A timeline is one string, so that it can only be evicted
 * whole: a header (generation, version, built, slots, written), and then a ring of entries. Its oldest entry is the
 * floor and the rest are ids, so an id that overwrites the floor makes the next entry the floor, and nothing is trimmed.
 * Entry number n, counted from the first that was written, is in slot n modulo slots.
 */
import { joinableScript, script } from "../redis/redis.js";

const PRELUDE = /* lua */ `
  local call, sub = redis.call, string.sub
  local EPOCH, BUCKET_GENERATION, CEILING, SEEN = 1, 2, 3, 4
  local GENERATION, VERSION, BUILT = 1, 2, 3
  local RING = 40
  local function field(fields, n) return sub(fields, n * 8 - 7, n * 8) end
  -- Lua's numbers are doubles, and its strings compare by locale, so positions are compared in halves.
  local function above(a, b)
    local aHigh, aLow = struct.unpack('>I4I4', a)
    local bHigh, bLow = struct.unpack('>I4I4', b)
    return aHigh > bHigh or (aHigh == bHigh and aLow > bLow)
  end
  -- Gives the header, the slots and how many entries have been written; or nothing, for a timeline that is void.
  local function open(bucket, key)
    local header = bucket and call('GETRANGE', key, '0', '39')
    if header and field(header, GENERATION) == field(bucket, BUCKET_GENERATION) then
      return header, struct.unpack('>I8I8', header, 25)
    end
  end
  -- The entries from number first on, and before number last.
  local function read(key, slots, first, last)
    local start, bytes = RING + first % slots * 8, (last - first) * 8
    local entries = call('GETRANGE', key, start, start + bytes - 1)
    if #entries == bytes then return entries end
    return entries .. call('GETRANGE', key, RING, RING + bytes - #entries - 1)
  end
`;

const WRITING = /* lua */ `${PRELUDE}
  local bucket = call('GET', KEYS[1])
  -- Redis would double a string that grows, so a ring is made with a quarter to spare, and made anew when that is gone.
  local function rewrite(key, header, entries, cap)
    entries = sub(entries, -8 * (cap + 1))
    local count = #entries / 8
    local slots = math.min(cap + 1, math.floor(1.25 * count) + 16)
    local spare = string.rep(' ', 8 * (slots - count))
    call('SET', key, sub(header, 1, 24) .. struct.pack('>I8I8', slots, count) .. entries .. spare, 'KEEPTTL')
  end
`;

/**
 * Gives the bucket, the header and the `wanted` entries up to `upTo`, as one string. An empty `upTo` is the top, and an
 * empty `secondsToLive` leaves the timeline's age alone.
 */
export const FETCH = joinableScript({
  prelude: PRELUDE,
  keys: ["bucketKey", "key"],
  args: ["upTo", "wanted", "secondsToLive"],
  body: /* lua */ `
    local bucket = call('GET', bucketKey)
    local header, slots, written = open(bucket, key)
    if not header then return end
    if secondsToLive ~= '' then call('EXPIRE', key, secondsToLive) end
    local oldest = math.max(0, written - slots)
    local entries = read(key, slots, math.max(oldest, written - wanted), written)
    if upTo ~= '' and above(sub(entries, -8), upTo) then
      local low, high = oldest, written - 1
      while low < high do
        local middle = math.ceil((low + high) / 2)
        if above(read(key, slots, middle, middle + 1), upTo) then high = middle - 1 else low = middle end
      end
      entries = read(key, slots, math.max(oldest, low + 1 - wanted), low + 1)
    end
    return bucket .. header .. entries`,
});

/** ARGV: the fields epoch, version, upTo and a fresh generation; the entries; the cap; seconds to live. */
export const INSTALL = script(/* lua */ `${WRITING}
  local key, entries = KEYS[2], ARGV[2]
  local epoch, version, built, generation = struct.unpack('c8c8c8c8', ARGV[1])
  if not bucket or field(bucket, EPOCH) ~= epoch then
    bucket = epoch .. generation .. built .. built
    call('SET', KEYS[1], bucket)
  end
  local header, ceiling = open(bucket, key), field(bucket, CEILING)
  if header and above(field(header, VERSION), version) then return end
  if above(ceiling, built) then
    if header and field(header, VERSION) == version then return end
    built, entries = ceiling, ceiling
  end
  rewrite(key, field(bucket, BUCKET_GENERATION) .. version .. built, entries, ARGV[3])
  call('EXPIRE', key, ARGV[4])
`);

/** ARGV: the fields epoch, version and upTo; the entries that are to replace the floor; the cap. */
export const EXTEND = script(/* lua */ `${WRITING}
  local key, cap = KEYS[2], ARGV[3]
  local epoch, version, upTo = struct.unpack('c8c8c8', ARGV[1])
  local header, slots, written = open(bucket, key)
  if not header or field(bucket, EPOCH) ~= epoch or field(header, VERSION) ~= version then return end
  local entries = read(key, slots, math.max(0, written - slots), written)
  if field(entries, 1) == upTo then rewrite(key, header, ARGV[2] .. sub(entries, 9), cap) end
`);

/**
 * KEYS: the bucket, and then timelines. ARGV: the fields epoch, from, to and seen; where each timeline's ids end, in
 * 4 bytes; all the ids; the cap.
 */
export const APPEND = script(/* lua */ `${WRITING}
  local epoch, from, to, seen = struct.unpack('c8c8c8c8', ARGV[1])
  if not bucket or field(bucket, EPOCH) ~= epoch or field(bucket, CEILING) ~= from then return false end
  if above(field(bucket, SEEN), seen) then seen = field(bucket, SEEN) end
  -- Redis may refuse a script's first write for want of memory, but never a later one.
  call('SET', KEYS[1], sub(bucket, 1, 16) .. to .. seen)

  local ends, ids, cap = ARGV[2], ARGV[3], tonumber(ARGV[4])
  local function push(key, header, slots, written, fresh)
    local count = #fresh / 8
    if written + count > slots and (slots ~= cap + 1 or count > slots) then
      return rewrite(key, header, read(key, slots, math.max(0, written - slots), written) .. fresh, cap)
    end
    local slot = written % slots
    call('SETRANGE', key, RING + slot * 8, sub(fresh, 1, (slots - slot) * 8))
    if slot + count > slots then call('SETRANGE', key, RING, sub(fresh, (slots - slot) * 8 + 1)) end
    call('SETRANGE', key, '32', struct.pack('>I8', written + count))
  end

  local last, delivered = 0, 0
  for n = 2, #KEYS do
    local key, first = KEYS[n], last + 1
    last = struct.unpack('>I4', ends, n * 4 - 7)
    local header, slots, written = open(bucket, key)
    if header then
      local built = field(header, BUILT)
      while first <= last and not above(field(ids, first), built) do first = first + 1 end
      if first <= last then push(key, header, slots, written, sub(ids, first * 8 - 7, last * 8)) end
      delivered = delivered + last - first + 1
    end
  end
  return delivered
`);

/** Describes the server that holds KEYS[1], if it allows INFO. */
export const MEMORY = script(/* lua */ `
  local info = redis.pcall('INFO', 'server', 'memory')
  if type(info) ~= 'string' then return false end
  return {info:match('run_id:(%x%x%x%x%x%x%x%x)'), info:match('used_memory:(%d+)'), info:match('maxmemory:(%d+)')}
`);

export const GET = joinableScript({ keys: ["key"], body: "return redis.call('GET', key)" });
export const DELETE = script("return redis.call('DEL', KEYS[1])");
