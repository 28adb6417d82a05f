#pragma once

#include <forward_list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "io/sql/connection.h"

namespace cronwright::store {

/// For work that reads the same rows each time that it is done, each read depending on the last.
/// It makes the reads of the time before in one round trip, and answers from their results. So no
/// answer is older than the start of the work.
class RepeatedReads {
 public:
  /// Makes the reads of the time before.
  Status Fetch(io::SqlConnection& connection);
  /// Call it once that has succeeded.
  void Begin() { has_begun_ = true; }
  /// At the end of the work, or before its first write.
  void End();
  bool has_begun() const { return has_begun_; }

  /// For a SELECT outside a transaction.
  Status Read(io::SqlConnection& connection, const std::string& statement,
              std::span<const io::SqlValue> arguments, const io::SqlRowReader& read_row);

 private:
  // Rows that own their texts.
  struct Rows {
    void Add(std::span<const io::SqlValue> row);

    std::vector<std::vector<io::SqlValue>> cells;
    std::forward_list<std::string> texts;
  };
  struct Result {
    Rows arguments;
    Rows rows;
    bool was_wanted = false;
  };

  static io::SqlRowReader Into(const std::shared_ptr<Result>& result);

  /// By statement.
  std::multimap<std::string, std::shared_ptr<Result>> results_;
  bool has_begun_ = false;
};

}  // namespace cronwright::store
