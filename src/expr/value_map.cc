// The parts of Value that deal with maps and hashing.
#include <algorithm>
#include <tuple>

#include <absl/hash/hash.h>

#include "expr/value.h"

namespace cronwright::expr {
namespace {

// Up to here a scan beats hashing.
constexpr size_t kMaxUnindexed = 16;
// A larger map keeps the depth of a value that was replaced, so that Set takes constant time.
constexpr size_t kMaxRecounted = 256;

template <typename... Parts>
size_t HashOf(const Parts&... parts) {
  return absl::Hash<std::tuple<Parts...>>()({parts...});
}

}  // namespace

size_t Value::Hash() const {
  if (is_number()) {
    if (const std::optional<int64_t> whole = ToInt()) return HashOf(*whole);
    const double real = ToDouble();
    const bool is_large_uint = kind() == Kind::kDouble && real >= 0x1p63 && real < 0x1p64;
    return HashOf(is_large_uint ? static_cast<uint64_t>(real) : low_);
  }
  if (!on_heap()) return HashOf(low_, high_);
  if (kind() <= Kind::kBytes) return HashOf(AsString());
  size_t hash = 0;
  if (is_map()) {
    for (const auto& [key, value] : AsMap()) hash += HashOf(key.Hash(), value.Hash());
  } else {
    for (const Value& item : AsList()) hash = HashOf(hash, item.Hash());
  }
  return hash;
}

const MapEntry* Value::MapBody::Search(const Value& key) const {
  if (index.empty()) {
    const auto found = std::ranges::find(entries, key, &MapEntry::key);
    return found != entries.end() ? &*found : nullptr;
  }
  const size_t mask = index.size() - 1;
  for (size_t slot = key.Hash() & mask; index[slot] != 0; slot = (slot + 1) & mask) {
    if (const MapEntry& entry = entries[index[slot] - 1]; entry.key == key) return &entry;
  }
  return nullptr;
}

void Value::MapBody::AddToIndex(size_t position) {
  const size_t mask = index.size() - 1;
  size_t slot = entries[position].key.Hash() & mask;
  while (index[slot] != 0) slot = (slot + 1) & mask;
  index[slot] = position + 1;
}

void Value::MapBody::Reindex() {
  index.clear();
  if (entries.size() <= kMaxUnindexed) return;
  index.resize(std::bit_ceil(3 * entries.size()));
  for (size_t position = 0; position < entries.size(); ++position) AddToIndex(position);
}

void Value::MapBody::CountEntry(const MapEntry& entry) {
  content_weight += entry.key.weight();
  unstored += !entry.key.is_string();
  Count(entry.value);
}

void Value::MapBody::Recount() {
  content_weight = sizeof(MapBody);
  depth = 1;
  unstored = 0;
  may_withhold = false;
  for (const MapEntry& entry : entries) CountEntry(entry);
}

Value Value::Map(size_t capacity) {
  auto* body = new MapBody;
  body->content_weight = sizeof(MapBody);
  body->entries.reserve(capacity);
  return {Kind::kMap, body};
}

Value Value::Object(std::initializer_list<std::pair<std::string_view, Value>> entries) {
  Value map = Map(entries.size());
  for (const auto& [key, value] : entries) map.Set(key, value);
  return map;
}

Value::MapBody& Value::MutableMap() {
  if (!is_sole_owner()) {
    const auto& shared = *static_cast<const MapBody*>(heap());
    Value copy = Map(shared.entries.size() + 1);
    auto& body = *static_cast<MapBody*>(copy.heap());
    body.entries = shared.entries;
    body.index = shared.index;
    body.Recount();
    *this = std::move(copy);
  }
  return *static_cast<MapBody*>(heap());
}

bool Value::Set(Value key, Value value) {
  MapBody& body = MutableMap();
  if (const MapEntry* found = body.Find(key)) {
    Value& place = body.entries[found - body.entries.data()].value;
    const bool may_be_shallower = place.depth() + 1 == body.depth && value.depth() < place.depth();
    body.content_weight -= place.weight();
    body.unstored -= !place.is_stored();
    place = std::move(value);
    body.Count(place);
    if (may_be_shallower && body.entries.size() <= kMaxRecounted) body.Recount();
    return false;
  }
  body.entries.push_back({std::move(key), std::move(value)});
  body.CountEntry(body.entries.back());
  if (2 * body.entries.size() <= body.index.size()) {
    body.AddToIndex(body.entries.size() - 1);
  } else if (body.entries.size() > kMaxUnindexed) {
    body.Reindex();
  }
  return true;
}

bool Value::Erase(std::string_view key) {
  const MapEntry* found = static_cast<const MapBody*>(heap())->Find(String(key));
  if (found == nullptr) return false;
  const ptrdiff_t position = found - AsMap().data();
  MapBody& body = MutableMap();
  body.entries.erase(body.entries.begin() + position);
  body.Reindex();
  body.Recount();
  return true;
}

}  // namespace cronwright::expr
