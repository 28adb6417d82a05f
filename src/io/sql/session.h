#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "io/sql/connection.h"

namespace cronwright::io {

/// One statement, or a script of several that has no arguments and whose rows are dropped.
struct SqlQuery {
  const std::string& text;
  std::span<const SqlValue> arguments;
  /// If not zero, the statement runs once for each this many arguments, and its rows are dropped.
  size_t batch_width = 0;
  SqlRowReader read_row;
};

/// A blocking connection for users' queries, which unlike our own may hold anything. For one thread
/// at a time.
class SqlSession {
 public:
  virtual ~SqlSession() = default;

  /// Sends the query once, and commits only after its reader has accepted every row. So a failure
  /// leaves no effect, other than what the query committed itself. The exception is a data-loss
  /// status, which means that the commit was not answered.
  ///
  /// Returns the number of rows changed, which for a script has no meaning.
  virtual StatusOr<int64_t> Run(const SqlQuery& query) = 0;

  /// Makes Run() fail soon, unless it is already committing. From any thread; does not block.
  virtual void Interrupt() = 0;

  /// Whether the session is as it was when new. If not, destroy it.
  virtual bool reusable() const = 0;

  /// Whether the server is still there. With `ping`, this costs a round trip.
  virtual bool IsAlive(bool /*ping*/) { return true; }
};

StatusOr<std::unique_ptr<SqlSession>> OpenSqliteSession(const std::string& path,
                                                        bool enforce_foreign_keys);
StatusOr<std::unique_ptr<SqlSession>> OpenPostgresSession(const std::string& address,
                                                          const PostgresOptions& options);

/// `position` counts from zero.
inline Status InBatchAt(size_t position, const Status& status) {
  return status.ok() ? status : Annotate(status, fmt::format("row {} of the batch", position + 1));
}

inline Status TransactionLeftOpen() {
  return Invalid(
      "the query left a transaction open, so it was rolled back; write BEGIN and COMMIT in one "
      "query");
}

}  // namespace cronwright::io
