#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/status.h"
#include "base/time.h"

namespace cronwright::io {

struct SqlBlob {
  std::string_view bytes;
  bool operator==(const SqlBlob&) const = default;
};
/// The text of a JSON column.
struct SqlJson {
  std::string_view text;
  bool operator==(const SqlJson&) const = default;
};

/// An argument, or a cell of a row. It borrows its text.
using SqlValue =
    std::variant<std::monostate, bool, int64_t, double, std::string_view, SqlBlob, SqlJson>;

/// Valid during the call that it is passed to.
struct SqlRow {
  std::span<const std::string> names;
  std::span<const SqlValue> cells;
};

/// Returning a failure ends the statement with it. May be empty, and must not use the connection.
using SqlRowReader = std::function<Status(const SqlRow&)>;

/// What comes of a statement that is sent ahead.
struct SqlReply {
  SqlRowReader read_row;
  /// The number of rows that each of its runs changed.
  std::vector<int64_t> changes;
  /// Unset until the reply has come. A statement fails with any other in its round trip.
  std::optional<Status> outcome;
};

/// One blocking connection, for one thread at a time. Statements take `$1` or `?` placeholders on
/// either database, and are prepared once.
///
/// A lost connection or a lock that stays busy returns an unavailable status. After the former,
/// broken() is true and the caller opens another. A duplicate key returns an already-exists status.
class SqlConnection {
 public:
  virtual ~SqlConnection() = default;

  /// Runs one statement, and returns the number of rows that it changed.
  virtual StatusOr<int64_t> Execute(std::string_view statement, std::span<const SqlValue> arguments,
                                    const SqlRowReader& read_row) = 0;

  /// Runs one statement for each `width` arguments, without a round trip for each, and returns the
  /// number of rows that each changed. Outside a transaction, all take effect or none.
  virtual StatusOr<std::vector<int64_t>> ExecuteMany(std::string_view statement,
                                                     std::span<const SqlValue> arguments,
                                                     size_t width) = 0;

  /// As ExecuteMany, or at a `width` of zero as Execute, but where that would take a round trip
  /// it does not wait. The statement then goes with the next call that does wait, and that call
  /// returns its failure too. `reply` may be null.
  virtual Status SendAhead(std::string_view statement, std::span<const SqlValue> arguments,
                           size_t width, const std::shared_ptr<SqlReply>& reply);
  /// Waits for the replies to all that was sent ahead.
  virtual Status Await() { return OkStatus(); }

  /// Runs statements that have no arguments and whose rows do not matter.
  virtual Status ExecuteScript(const std::string& statements) = 0;

  /// Writes out what the open transaction has changed, so that its commit has less to do.
  virtual Status Flush() { return Await(); }

  /// SQLite only: moves its write-ahead log into the file, if that is due. From the first call on,
  /// commits leave this to the next call, unless the log grows far beyond its usual size.
  virtual void Tidy() {}

  /// Makes the statement that is running fail soon, and every later one: the connection is then
  /// broken. Any thread may call it, and it does not block.
  virtual void Interrupt() = 0;

  virtual bool broken() const = 0;
  /// As of the last reply.
  virtual bool in_transaction() const = 0;

  /// PostgreSQL only: readable when a NOTIFY may have come for a channel of LISTEN, and whether one
  /// has since the last call, which does not block.
  virtual int notification_fd() const { return -1; }
  virtual bool TakeNotifications() { return false; }
};

struct SqliteOptions {
  bool create = true;
  Duration busy_timeout = absl::Seconds(10);
};
StatusOr<std::unique_ptr<SqlConnection>> OpenSqlite(const std::string& path,
                                                    const SqliteOptions& options);

struct PostgresOptions {
  Duration connect_timeout = absl::Seconds(10);
  /// The longest silence from the server within a call, after which the connection is broken.
  Duration reply_timeout = absl::InfiniteDuration();
  /// Optional. Asked now and then while connecting; true ends the attempt.
  std::function<bool()> give_up;
};
/// `address` is a URL or libpq's `key=value` form. No error repeats its password.
StatusOr<std::unique_ptr<SqlConnection>> OpenPostgres(const std::string& address,
                                                      const PostgresOptions& options);

}  // namespace cronwright::io
