#pragma once

#include <string_view>

namespace cronwright::store {

/// An UPDATE or DELETE of at most one row. Its arguments are integers, and text for TEXT columns.
struct KeyedChange {
  /// All that comes before WHERE.
  std::string_view action;
  /// The table's primary key, an integer that must equal $1.
  std::string_view key;
  /// No index may fit it, or PostgreSQL might take that one: write `status + 0`.
  std::string_view condition;
};

}  // namespace cronwright::store
