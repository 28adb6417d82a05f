#include "store/db/repeated_reads.h"

#include <algorithm>

namespace cronwright::store {
namespace {

// Bounds what is read in vain if the next time differs.
constexpr size_t kMaxRepeatedReads = 64;

// Null for a value that borrows nothing.
std::string_view* BorrowedBy(io::SqlValue& value) {
  if (auto* blob = std::get_if<io::SqlBlob>(&value)) return &blob->bytes;
  if (auto* json = std::get_if<io::SqlJson>(&value)) return &json->text;
  return std::get_if<std::string_view>(&value);
}

}  // namespace

void RepeatedReads::Rows::Add(std::span<const io::SqlValue> row) {
  for (io::SqlValue& cell : cells.emplace_back(row.begin(), row.end())) {
    if (std::string_view* text = BorrowedBy(cell)) *text = texts.emplace_front(*text);
  }
}

io::SqlRowReader RepeatedReads::Into(const std::shared_ptr<Result>& result) {
  return [result](const io::SqlRow& row) {
    result->rows.Add(row.cells);
    return OkStatus();
  };
}

Status RepeatedReads::Fetch(io::SqlConnection& connection) {
  Status status;
  for (const auto& [statement, result] : results_) {
    result->was_wanted = false;
    result->rows = {};
    const auto reply = std::make_shared<io::SqlReply>(io::SqlReply{.read_row = Into(result)});
    status.Update(connection.SendAhead(statement, result->arguments.cells.front(), 0, reply));
  }
  status.Update(connection.Await());
  if (!status.ok()) results_.clear();
  return status;
}

void RepeatedReads::End() {
  if (!std::exchange(has_begun_, false)) return;
  std::erase_if(results_, [](const auto& one) { return !one.second->was_wanted; });
}

Status RepeatedReads::Read(io::SqlConnection& connection, const std::string& statement,
                           std::span<const io::SqlValue> arguments,
                           const io::SqlRowReader& read_row) {
  const auto [first, last] = results_.equal_range(statement);
  auto found = std::find_if(first, last, [&](const auto& one) {
    return std::ranges::equal(one.second->arguments.cells.front(), arguments);
  });
  if (found == last) {
    if (results_.size() >= kMaxRepeatedReads)
      return connection.Execute(statement, arguments, read_row).status();
    const auto result = std::make_shared<Result>();
    result->arguments.Add(arguments);
    RETURN_IF_ERROR(connection.Execute(statement, arguments, Into(result)).status());
    found = results_.emplace(statement, result);
  }
  found->second->was_wanted = true;
  for (const auto& cells : found->second->rows.cells) RETURN_IF_ERROR(read_row({.cells = cells}));
  return OkStatus();
}

}  // namespace cronwright::store
