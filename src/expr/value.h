#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/base/attributes.h>
#include <absl/time/time.h>

#include "base/status.h"

namespace cronwright::expr {

enum class Kind : uint8_t {
  kNull,
  kBool,
  kInt,
  kUint,
  kDouble,
  kString,
  kBytes,
  kList,
  kMap,
  kTimestamp,
  kDuration,
  kType,
  kOptional,
  kWithheld,  // see expr/withheld.h
};

/// CEL's name for the type: "int", "null_type", "google.protobuf.Timestamp".
std::string_view TypeName(Kind kind);

/// The short name that messages use: "int", "null", "timestamp".
std::string_view KindName(Kind kind);

inline constexpr size_t kMaxValueDepth = 200;
inline constexpr size_t kMaxValueWeight = size_t{512} << 20;

struct MapEntry;

/// A CEL value: 16 bytes, and cheap to copy because copies share their content. Copies may be used
/// on different threads freely; one Value object is as thread-safe as an int.
///
/// Each As... accessor requires its kind. Views and pointers last until this object is changed,
/// MOVED or destroyed: a short string lives inside the Value itself.
class Value {
 public:
  /// Null.
  Value() = default;
  Value(const Value& other) : low_(other.low_), high_(other.high_) {
    if (on_heap()) heap()->references.fetch_add(1, std::memory_order_relaxed);
  }
  Value(Value&& other) noexcept
      : low_(std::exchange(other.low_, 0)), high_(std::exchange(other.high_, 0)) {}
  /// By value, so that `other` may be a part of this value.
  Value& operator=(Value other) noexcept {
    std::swap(low_, other.low_);
    std::swap(high_, other.high_);
    return *this;
  }
  ~Value() {
    if (on_heap()) Release(heap(), kind());
  }

  static Value Bool(bool value) { return {Kind::kBool, value}; }
  static Value Int(int64_t value) { return {Kind::kInt, static_cast<uint64_t>(value)}; }
  static Value Uint(uint64_t value) { return {Kind::kUint, value}; }
  static Value Double(double value) { return {Kind::kDouble, std::bit_cast<uint64_t>(value)}; }
  /// A whole number as `body` holds it: a double, or past 2^53 an int.
  static Value Number(int64_t value);
  /// Takes any bytes; those that are not UTF-8 are replaced only when written as JSON.
  static Value String(std::string_view text);
  static Value Bytes(std::string_view bytes) { return Concat(Kind::kBytes, bytes, {}); }
  /// A string or bytes, by `kind`.
  static Value Concat(Kind kind, std::string_view first, std::string_view second);
  static Value Timestamp(absl::Time time);
  /// Whole nanoseconds, saturating at about 292 years.
  static Value Duration(absl::Duration duration);
  static Value Type(Kind kind) { return {Kind::kType, static_cast<uint64_t>(kind)}; }
  static Value Optional(Value content);
  static Value None() { return {Kind::kOptional, uint64_t{0}}; }
  /// A log may show `stand_in`, unless that is null. AsList() returns these two.
  static Value Withheld(std::string_view reason, Value stand_in);
  static Value List(std::vector<Value> items);
  /// An empty map with room for `capacity` entries; fill it with Set.
  static Value Map(size_t capacity = 0);
  static Value Object(std::initializer_list<std::pair<std::string_view, Value>> entries);

  Kind kind() const { return static_cast<Kind>((high_ >> kKindShift) & 0x7F); }
  bool is_null() const { return kind() == Kind::kNull; }
  bool is_bool() const { return kind() == Kind::kBool; }
  bool is_number() const { return kind() >= Kind::kInt && kind() <= Kind::kDouble; }
  bool is_string() const { return kind() == Kind::kString; }
  bool is_list() const { return kind() == Kind::kList; }
  bool is_map() const { return kind() == Kind::kMap; }

  bool AsBool() const { return low_ != 0; }
  int64_t AsInt() const { return static_cast<int64_t>(low_); }
  uint64_t AsUint() const { return low_; }
  double AsDouble() const { return std::bit_cast<double>(low_); }
  /// Of a string or of bytes.
  std::string_view AsString() const ABSL_ATTRIBUTE_LIFETIME_BOUND;
  absl::Time AsTimestamp() const;
  absl::Duration AsDuration() const { return absl::Nanoseconds(AsInt()); }
  Kind AsType() const { return static_cast<Kind>(low_); }
  /// The content, or nullptr for none.
  const Value* AsOptional() const;
  std::span<const Value> AsList() const;
  /// In order of insertion.
  std::span<const MapEntry> AsMap() const;

  /// Requires is_number().
  double ToDouble() const;
  /// Any number that is whole and fits; nothing for other values.
  std::optional<int64_t> ToInt() const;

  /// The value under `key`; nullptr if there is none or this is no map.
  const Value* Find(std::string_view key) const { return Find(String(key)); }
  const Value* Find(const Value& key) const;

  /// These require a map. They work in place unless it is shared; other copies never change.
  /// Set returns whether the key is new, Erase whether it was there.
  bool Set(std::string_view key, Value value) { return Set(String(key), std::move(value)); }
  bool Set(Value key, Value value);
  bool Erase(std::string_view key);

  /// Levels of nesting: 0 for a scalar. Constant time, as are the next four.
  size_t depth() const;
  /// About the bytes that this would take if nothing in it were shared.
  size_t weight() const;
  /// Whether ToStored would leave this as it is.
  bool is_stored() const;
  /// True for a withheld value, and for what holds or once held one.
  bool may_withhold() const;
  /// Whether this is the only owner of memory on the heap.
  bool is_sole_owner() const {
    return on_heap() && heap()->references.load(std::memory_order_acquire) == 1;
  }

  /// CEL's equality: deep, 1 == 1.0, and maps in any order.
  friend bool operator==(const Value& a, const Value& b);
  /// Equal values have equal hashes.
  size_t Hash() const;

 private:
  struct Container;
  struct ListBody;
  struct MapBody;

  // The top byte of `high_` is the kind and the heap flag. A text of up to 14 bytes is always
  // inline, zero-padded, with its size in the byte before, so two of them compare as two words.
  static_assert(std::endian::native == std::endian::little);
  static constexpr size_t kMaxInline = 14;
  static constexpr int kSizeShift = 48;
  static constexpr int kKindShift = 56;
  static constexpr uint64_t kHeapFlag = uint64_t{1} << 63;

  struct Heap {
    std::atomic<size_t> references = 1;
    size_t content_weight = 0;  // of a text: its size, and the bytes follow
  };

  Value(Kind kind, uint64_t low, uint64_t high = 0)
      : low_(low), high_(high | static_cast<uint64_t>(kind) << kKindShift) {}
  Value(Kind kind, Heap* body) : Value(kind, std::bit_cast<uintptr_t>(body), kHeapFlag) {}

  template <typename Word>
  static __uint128_t LoadEnds(std::string_view text);
  static __uint128_t LoadShort(std::string_view text);
  static Value Inline(Kind kind, __uint128_t bytes, size_t size) {
    return {kind, static_cast<uint64_t>(bytes),
            static_cast<uint64_t>(bytes >> 64) | uint64_t{size} << kSizeShift};
  }

  bool on_heap() const { return (high_ & kHeapFlag) != 0; }
  Heap* heap() const { return std::bit_cast<Heap*>(static_cast<uintptr_t>(low_)); }
  const Container* container() const;
  MapBody& MutableMap();
  static Value Sequence(Kind kind, std::vector<Value> items);
  static void Release(Heap* body, Kind kind);
  static void Dismantle(Heap* body, Kind kind);

  uint64_t low_ = 0;
  uint64_t high_ = 0;
};

struct MapEntry {
  Value key;  // a string, int, uint or bool
  Value value;
};

/// Collects the entries of a map. A repeated key keeps its place and takes the later value.
class MapBuilder {
 public:
  explicit MapBuilder(size_t capacity = 0) : map_(Value::Map(capacity)) {}

  MapBuilder& Set(std::string_view key, Value value) {
    map_.Set(key, std::move(value));
    return *this;
  }
  /// Call once.
  Value Build() { return std::move(map_); }

 private:
  Value map_;
};

/// Fails for a value past kMaxValueDepth or kMaxValueWeight; constant time. Parsers and programs
/// check their own results. Call it where other code can wrap a value again and again.
Status CheckLimits(const Value& value);

// The rest is here only so that the evaluator's hottest paths are inlined.

struct Value::Container : Heap {
  uint32_t depth = 1;
  uint32_t unstored = 0;  // how many parts ToStored would change
  bool may_withhold = false;

  void Count(const Value& part);
};

struct Value::ListBody : Container {
  std::vector<Value> items;
};

struct Value::MapBody : Container {
  std::vector<MapEntry> entries;
  std::vector<uint32_t> index;  // open addressing: 1 + a position in `entries`; empty while small

  const MapEntry* Find(const Value& key) const;
  const MapEntry* Search(const Value& key) const;
  void AddToIndex(size_t position);
  void Reindex();
  void CountEntry(const MapEntry& entry);
  void Recount();
};

// Reads between one and two words' worth of `text` as two loads that overlap.
template <typename Word>
__uint128_t Value::LoadEnds(std::string_view text) {
  const size_t second = text.size() - sizeof(Word);
  Word head = 0;
  Word tail = 0;
  std::memcpy(&head, &text[0], sizeof(Word));
  std::memcpy(&tail, &text[second], sizeof(Word));
  return head | __uint128_t{tail} << (8 * second);
}

// Up to 16 bytes as a number. Copying them to a buffer and reading that back stalls the processor.
[[gnu::always_inline]] inline __uint128_t Value::LoadShort(std::string_view text) {
  if (text.size() >= 8) return LoadEnds<uint64_t>(text);
  if (text.size() >= 4) return LoadEnds<uint32_t>(text);
  if (text.size() >= 2) return LoadEnds<uint16_t>(text);
  return text.empty() ? 0 : LoadEnds<uint8_t>(text);
}

// A short literal, such as a key, becomes two constants.
inline Value Value::String(std::string_view text) {
  if (text.size() > kMaxInline) return Concat(Kind::kString, text, {});
  return Inline(Kind::kString, LoadShort(text), text.size());
}

inline std::string_view Value::AsString() const {
  if (on_heap()) return {reinterpret_cast<const char*>(heap() + 1), heap()->content_weight};
  return {reinterpret_cast<const char*>(this), (high_ >> kSizeShift) & 0xFF};
}

inline std::span<const Value> Value::AsList() const {
  return static_cast<const ListBody*>(heap())->items;
}

inline std::span<const MapEntry> Value::AsMap() const {
  return static_cast<const MapBody*>(heap())->entries;
}

inline const Value* Value::AsOptional() const { return on_heap() ? AsList().data() : nullptr; }

inline double Value::ToDouble() const {
  if (kind() == Kind::kDouble) return AsDouble();
  return kind() == Kind::kInt ? static_cast<double>(AsInt()) : static_cast<double>(AsUint());
}

inline const MapEntry* Value::MapBody::Find(const Value& key) const {
  const bool is_inline_string = key.high_ >> kKindShift == static_cast<uint64_t>(Kind::kString);
  if (!is_inline_string || !index.empty()) return Search(key);
  for (const MapEntry& entry : entries) {
    if (entry.key.low_ == key.low_ && entry.key.high_ == key.high_) return &entry;
  }
  return nullptr;
}

inline const Value* Value::Find(const Value& key) const {
  const MapEntry* entry = is_map() ? static_cast<const MapBody*>(heap())->Find(key) : nullptr;
  return entry != nullptr ? &entry->value : nullptr;
}

inline const Value::Container* Value::container() const {
  const bool has_parts = on_heap() && kind() > Kind::kBytes;
  return has_parts ? static_cast<const Container*>(heap()) : nullptr;
}

inline size_t Value::depth() const { return container() != nullptr ? container()->depth : 0; }

inline bool Value::may_withhold() const {
  return container() != nullptr && container()->may_withhold;
}

inline size_t Value::weight() const {
  constexpr size_t kCeiling = size_t{1} << 40;  // keeps sums from overflowing
  if (!on_heap()) return sizeof(Value);
  return heap()->content_weight < kCeiling ? sizeof(Value) + heap()->content_weight : kCeiling;
}

}  // namespace cronwright::expr
