#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "expr/value.h"

namespace cronwright::operations {

/// Reads a request or a reply. A field that is absent, null or of another type reads as empty.
class Fields {
 public:
  explicit Fields(expr::Value value = {}) : value_(std::move(value)) {}

  const expr::Value& value() const { return value_; }

  /// Whether the field is there and not null.
  bool Has(std::string_view name) const { return !Get(name).is_null(); }
  const expr::Value& Get(std::string_view name) const {
    const expr::Value* field = value_.Find(name);
    return field ? *field : kAbsent;
  }

  std::string Text(std::string_view name) const;
  int64_t Number(std::string_view name) const;
  bool Flag(std::string_view name) const;
  std::optional<Time> Instant(std::string_view name) const;
  Duration Milliseconds(std::string_view name) const;
  Fields Object(std::string_view name) const { return Fields(Get(name)); }

  std::vector<std::string> Texts(std::string_view name) const;
  std::vector<Time> Instants(std::string_view name) const;
  std::vector<Fields> Objects(std::string_view name) const;
  std::span<const expr::MapEntry> Entries(std::string_view name) const;

 private:
  static inline const expr::Value kAbsent;

  std::span<const expr::Value> Items(std::string_view name) const;

  expr::Value value_;
};

}  // namespace cronwright::operations
