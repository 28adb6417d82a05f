#include "store/db/column_arrays.h"

#include <algorithm>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "base/text.h"
#include "base/utf8.h"

namespace cronwright::store {
namespace {

// The server works on one statement while the next is being made.
constexpr size_t kBytesOfArrays = 64 << 10;
// A longer text gains nothing, and would be copied and scanned in vain.
constexpr size_t kLongestElement = 4 << 10;

bool FitsInArray(const io::SqlValue& cell) {
  const auto* text = std::get_if<std::string_view>(&cell);
  if (!text) return std::holds_alternative<int64_t>(cell) || cell == io::SqlValue();
  const auto is_special = [](char c) { return c == '\\' || c == '\0'; };
  return text->size() <= kLongestElement && std::ranges::none_of(*text, is_special) &&
         IsValidUtf8(*text);
}

void AppendElement(const io::SqlValue& cell, std::string& array) {
  if (const auto* number = std::get_if<int64_t>(&cell)) {
    const fmt::format_int digits(*number);
    array.append(digits.data(), digits.size());
  } else if (const auto* text = std::get_if<std::string_view>(&cell)) {
    array += '"';
    for (const char c : *text) {
      if (c == '"') array += '\\';
      array += c;
    }
    array += '"';
  } else {
    array += "NULL";
  }
  array += ',';
}

}  // namespace

bool FitInArrays(std::span<const io::SqlValue> cells) {
  return std::ranges::all_of(cells, FitsInArray);
}

// COALESCE only makes the server take each argument for an array of its column's type.
std::string SelectFromArrays(std::string_view target) {
  const size_t bracket = target.find('(');
  const std::string_view table = Trim(target.substr(0, bracket));
  std::string select = "SELECT";
  int number = 0;
  for (const auto column : Split(target.substr(bracket + 1, target.size() - bracket - 2), ',')) {
    select += number++ == 0 ? " " : ", ";
    select += fmt::format("unnest(COALESCE(${}, ARRAY[(NULL::cronwright.{}).{}]))", number, table,
                          Trim(column));
  }
  return select;
}

// The ANY bounds what the server reads, whichever way it joins.
std::string ChangeFromArrays(const KeyedChange& change, std::span<const io::SqlValue> cells,
                             size_t width) {
  std::vector<const char*> types(width, "BIGINT");
  for (size_t i = 0; i < cells.size(); ++i) {
    if (std::holds_alternative<std::string_view>(cells[i])) types[i % width] = "TEXT";
  }
  std::vector<std::string> columns;
  columns.reserve(width);
  for (size_t i = 0; i < width; ++i)
    columns.push_back(fmt::format("unnest(CAST(${0} AS {1}[])) AS a{0}", i + 1, types[i]));
  const auto with_columns = [](std::string_view part) {
    return absl::StrReplaceAll(ToAbsl(part), {{"$", "given.a"}});
  };
  return fmt::format(
      "{0} {1} (SELECT {2}) given WHERE {3} = ANY(CAST($1 AS BIGINT[])) AND {3} = given.a1 AND "
      "({4}) RETURNING {3}",
      with_columns(change.action), change.action.starts_with("DELETE") ? "USING" : "FROM",
      Join(columns, ", "), change.key, with_columns(change.condition));
}

std::vector<std::string> TakeArrays(std::span<const io::SqlValue>& cells, size_t width) {
  std::vector<std::string> arrays(width, "{");
  for (size_t bytes = 0; bytes < kBytesOfArrays && !cells.empty(); cells = cells.subspan(width)) {
    bytes = 0;
    for (size_t i = 0; i < width; ++i) {
      AppendElement(cells[i], arrays[i]);
      bytes += arrays[i].size();
    }
  }
  for (std::string& array : arrays) array.back() = '}';
  return arrays;
}

}  // namespace cronwright::store
