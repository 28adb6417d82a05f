#include "expr/value.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <new>

#include "expr/number.h"

namespace cronwright::expr {

std::string_view KindName(Kind kind) {
  static constexpr std::array<std::string_view, 14> kNames = {
      "null", "bool", "int",       "uint",     "double", "string",   "bytes",
      "list", "map",  "timestamp", "duration", "type",   "optional", "withheld"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view TypeName(Kind kind) {
  switch (kind) {
    case Kind::kNull:
      return "null_type";
    case Kind::kTimestamp:
      return "google.protobuf.Timestamp";
    case Kind::kDuration:
      return "google.protobuf.Duration";
    case Kind::kOptional:
      return "optional_type";
    default:
      return KindName(kind);
  }
}

Value Value::Number(int64_t value) {
  return FitsDouble(value) ? Double(static_cast<double>(value)) : Int(value);
}

Value Value::Concat(Kind kind, std::string_view first, std::string_view second) {
  const size_t size = first.size() + second.size();
  if (size <= kMaxInline)
    return Inline(kind, LoadShort(first) | LoadShort(second) << (8 * first.size()), size);
  Heap* body = new (::operator new(sizeof(Heap) + size)) Heap{.content_weight = size};
  std::ranges::copy(second, std::ranges::copy(first, reinterpret_cast<char*>(body + 1)).out);
  return {kind, body};
}

Value Value::Timestamp(absl::Time time) {
  const int64_t seconds = absl::ToUnixSeconds(time);
  const int64_t nanos = absl::ToInt64Nanoseconds(time - absl::FromUnixSeconds(seconds));
  return {Kind::kTimestamp, static_cast<uint64_t>(seconds), static_cast<uint32_t>(nanos)};
}

absl::Time Value::AsTimestamp() const {
  return absl::FromUnixSeconds(AsInt()) + absl::Nanoseconds(static_cast<uint32_t>(high_));
}

Value Value::Duration(absl::Duration duration) {
  return {Kind::kDuration, static_cast<uint64_t>(absl::ToInt64Nanoseconds(duration))};
}

void Value::Container::Count(const Value& part) {
  content_weight += part.weight();
  depth = std::max<uint32_t>(depth, part.depth() + 1);
  unstored += !part.is_stored();
  may_withhold |= part.may_withhold();
}

Value Value::Sequence(Kind kind, std::vector<Value> items) {
  auto* body = new ListBody;
  body->content_weight = sizeof(ListBody);
  body->may_withhold = kind == Kind::kWithheld;
  for (const Value& item : items) body->Count(item);
  body->items = std::move(items);
  return {kind, body};
}

Value Value::List(std::vector<Value> items) { return Sequence(Kind::kList, std::move(items)); }

Value Value::Optional(Value content) {
  std::vector<Value> items;
  items.push_back(std::move(content));
  return Sequence(Kind::kOptional, std::move(items));
}

Value Value::Withheld(std::string_view reason, Value stand_in) {
  return Sequence(Kind::kWithheld, {String(reason), std::move(stand_in)});
}

std::optional<int64_t> Value::ToInt() const {
  if (kind() == Kind::kInt || (kind() == Kind::kUint && AsInt() >= 0)) return AsInt();
  if (kind() != Kind::kDouble) return std::nullopt;
  const double value = AsDouble();
  if (!(value >= -0x1p63 && value < 0x1p63)) return std::nullopt;
  const auto whole = static_cast<int64_t>(value);
  return static_cast<double>(whole) == value ? std::optional(whole) : std::nullopt;
}

bool Value::is_stored() const {
  switch (kind()) {
    case Kind::kNull:
    case Kind::kBool:
    case Kind::kString:
    case Kind::kWithheld:
      return true;
    case Kind::kDouble:
      return std::isfinite(AsDouble());
    case Kind::kInt:
      return !FitsDouble(AsInt());
    case Kind::kUint:
      return AsInt() < 0;
    case Kind::kList:
    case Kind::kMap:
      return container()->unstored == 0;
    default:
      return false;
  }
}

void Value::Release(Heap* body, Kind kind) {
  if (body->references.load(std::memory_order_acquire) != 1 &&
      body->references.fetch_sub(1, std::memory_order_acq_rel) != 1) {
    return;
  }
  if (kind <= Kind::kBytes) {
    ::operator delete(body);
    return;
  }
  if (static_cast<Container*>(body)->depth > kMaxValueDepth) Dismantle(body, kind);
  if (kind == Kind::kMap) {
    delete static_cast<MapBody*>(body);
  } else {
    delete static_cast<ListBody*>(body);
  }
}

// Empties a container with a loop, where destructors would recurse too far.
void Value::Dismantle(Heap* body, Kind kind) {
  std::vector<Value> parts;
  const auto take_parts = [&parts](Heap* from, Kind from_kind) {
    static_cast<Container*>(from)->depth = 1;
    if (from_kind == Kind::kMap) {
      for (MapEntry& entry : static_cast<MapBody*>(from)->entries) {
        parts.push_back(std::move(entry.value));
      }
    } else {
      std::ranges::move(static_cast<ListBody*>(from)->items, std::back_inserter(parts));
    }
  };
  take_parts(body, kind);
  while (!parts.empty()) {
    const Value part = std::move(parts.back());
    parts.pop_back();
    if (part.depth() > 0 && part.is_sole_owner()) take_parts(part.heap(), part.kind());
  }
}

bool operator==(const Value& a, const Value& b) {
  if (a.is_number() && b.is_number()) return CompareNumbers(a, b) == 0;
  if (!a.on_heap() || !b.on_heap()) return a.low_ == b.low_ && a.high_ == b.high_;
  if (a.kind() != b.kind()) return false;
  if (a.kind() <= Kind::kBytes) return a.AsString() == b.AsString();
  if (!a.is_map()) return std::ranges::equal(a.AsList(), b.AsList());
  return a.AsMap().size() == b.AsMap().size() &&
         std::ranges::all_of(a.AsMap(), [&b](const MapEntry& entry) {
           const Value* other = b.Find(entry.key);
           return other != nullptr && entry.value == *other;
         });
}

Status CheckLimits(const Value& value) {
  if (value.depth() > kMaxValueDepth) {
    return Failure("a value is nested more than {} levels deep", kMaxValueDepth);
  }
  if (value.weight() > kMaxValueWeight) {
    return Failure("a value is larger than {} MiB", kMaxValueWeight >> 20);
  }
  return OkStatus();
}

}  // namespace cronwright::expr
