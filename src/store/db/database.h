#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/rare_text.h"
#include "base/status.h"
#include "base/time.h"
#include "io/sql/connection.h"
#include "store/db/backend.h"
#include "store/db/keyed_change.h"
#include "store/db/repeated_reads.h"

namespace cronwright::store {

/// An argument of a statement. Numbers, flags and enums are stored as integers, times and
/// durations as microseconds, and the infinite future as null. It borrows its text.
struct Argument {
  template <typename T>
    requires std::integral<T> || std::is_enum_v<T>
  Argument(T number) : value(static_cast<int64_t>(number)) {}
  Argument(std::string_view text) : value(text) {}
  Argument(const std::string& text) : value(std::string_view(text)) {}
  Argument(const RareText& text) : Argument(text.str()) {}
  Argument(const char* text) : value(std::string_view(text)) {}
  Argument(io::SqlBlob blob) : value(blob) {}
  Argument(Duration duration) : value(absl::ToInt64Microseconds(duration)) {}
  Argument(Time time) {
    if (time != absl::InfiniteFuture()) value = absl::ToUnixMicros(time);
  }
  template <typename T>
  Argument(const std::optional<T>& maybe) {
    if (maybe) value = Argument(*maybe).value;
  }

  io::SqlValue value;
};

using Arguments = std::initializer_list<Argument>;

/// The argument $1 of a statement that says `@listed`.
std::string ListOf(std::span<const std::string> texts);

/// The arguments of many runs of one statement.
class Batch {
 public:
  void Add(Arguments row);
  void AddCells(std::span<const io::SqlValue> row);

 private:
  friend class Database;
  template <typename T>
  friend class Table;
  std::vector<io::SqlValue> values_;
  size_t width_ = 0;
};

/// Reads the cells of a row from left to right. Null reads as zero or empty.
class Row {
 public:
  explicit Row(const io::SqlRow& row) : cells_(row.cells) {}

  int64_t Int();
  int SmallInt() { return static_cast<int>(Int()); }
  bool Flag() { return Int() != 0; }
  /// Of text or a blob; valid only while the row is being read.
  std::string_view View();
  std::string Text() { return std::string(View()); }
  Time Instant() { return MaybeInstant().value_or(absl::InfiniteFuture()); }
  std::optional<Time> MaybeInstant();
  std::optional<Duration> MaybeDuration();
  std::optional<int64_t> MaybeInt();

  template <typename T>
    requires std::integral<T> || std::is_enum_v<T>
  void Into(T& number) {
    number = static_cast<T>(Int());
  }
  void Into(std::string& text) { text = View(); }
  void Into(RareText& text) { text = View(); }
  void Into(Time& time) { time = Instant(); }
  void Into(std::optional<Time>& time) { time = MaybeInstant(); }
  void Into(Duration& duration) { duration = absl::Microseconds(Int()); }
  void Into(std::optional<Duration>& duration) { duration = MaybeDuration(); }

 private:
  std::span<const io::SqlValue> cells_;
  size_t next_ = 0;
};

/// The indexes of `runs` by flow lead with `id / 32768`. Statements call that number
/// `@bucket_size`.
inline constexpr int64_t kBucketSize = 32768;

/// The SQL handle below a Store.
///
/// Statements name stored states rather than spell their numbers: `@queued` and the other statuses,
/// `@no_replica` and `@on_offer` for a run's replica, and `@gone` for a replica's state. They
/// become literals, since SQLite uses a partial index only for a condition that repeats the index's
/// own. That is also why some conditions seem needless, as in `= @running AND status <>
/// @succeeded`.
///
/// `name @listed` holds if the name is among those of ListOf in $1, so that one prepared statement
/// serves any number of projects.
///
/// On PostgreSQL only what returns a result waits for the server. All else goes along with that, or
/// with the commit, in the order of the calls, and a failure may show only there.
class Database {
 public:
  explicit Database(std::unique_ptr<Backend> backend) : backend_(std::move(backend)) {}
  Status Connect(bool create);

  Backend& backend() { return *backend_; }
  const Dialect& dialect() const { return backend_->dialect(); }

  /// Returns the number of rows changed.
  StatusOr<int64_t> Execute(std::string_view statement, Arguments arguments = {});
  StatusOr<std::vector<int64_t>> Execute(std::string_view statement, const Batch& batch);
  /// The same where the number does not matter. Within a transaction it does not wait.
  Status Run(std::string_view statement, Arguments arguments = {});
  Status Run(std::string_view statement, const Batch& batch);
  /// Waits, for a caller that must hold the rows' locks before it reads a clock or a file.
  Status Lock(std::string_view statement, const Batch& batch) {
    return Execute(statement, batch).status();
  }
  /// Waits for all that has been sent, for a caller that times it.
  Status Await() { return connection_->Await(); }
  /// As Execute, for a caller that has more to send before it needs the numbers.
  StatusOr<Later<std::vector<int64_t>>> Post(std::string_view statement, const Batch& batch);
  /// The same, but PostgreSQL changes many rows with each statement.
  StatusOr<Later<std::vector<int64_t>>> Post(const KeyedChange& change, const Batch& batch);

  /// Adds rows, many with each statement, and tells how many it changed. Within a transaction it
  /// does not wait. `target` is a table with its columns, as in `outages (project, since, until)`.
  /// `on_conflict` is what follows those words; a key that it updates may come only once.
  StatusOr<Later<int64_t>> Insert(std::string_view target, const Batch& rows,
                                  std::string_view on_conflict = "");

  /// As Query, for a caller that has more to send before it needs the rows. `read(row, result)`
  /// may be called after the caller has returned, so it must borrow nothing of the caller's.
  template <typename T, typename Read>
  StatusOr<Later<T>> Ask(std::string_view statement, Arguments arguments, Read read) {
    const auto result = std::make_shared<T>();
    ASSIGN_OR_RETURN(const Reply reply,
                     SendQuery(statement, arguments, [=](Row& row) { read(row, *result); }));
    return Later<T>([this, reply, result]() -> StatusOr<T> {
      RETURN_IF_ERROR(Await(*reply));
      return std::move(*result);
    });
  }

  Status Query(std::string_view statement, Arguments arguments,
               const std::function<void(Row&)>& read);

  template <typename Read, typename T = std::invoke_result_t<const Read&, Row&>>
  StatusOr<std::vector<T>> List(std::string_view statement, Arguments arguments, const Read& read) {
    std::vector<T> items;
    RETURN_IF_ERROR(
        Query(statement, arguments, [&](Row& row) { items.push_back(std::invoke(read, row)); }));
    return items;
  }

  /// For a statement that returns at most one row.
  template <typename Read, typename T = std::invoke_result_t<const Read&, Row&>>
  StatusOr<std::optional<T>> Find(std::string_view statement, Arguments arguments,
                                  const Read& read) {
    std::optional<T> item;
    RETURN_IF_ERROR(Query(statement, arguments, [&](Row& row) { item = std::invoke(read, row); }));
    return item;
  }

  /// Runs `body` in a transaction that starts with `begin`, unless one is open already.
  Status Enclose(const char* begin, const std::function<Status()>& body);

  /// A write that gives up its locks before its sync, and so may be seen before it is durable. It
  /// is durable when this returns, and before any commit that follows from it.
  Status WriteUnlockingEarly(const std::function<Status()>& body);

  Status RepeatingReads(const std::function<Status()>& body);

  /// Whether the open transaction began with Dialect::begin_write.
  bool is_writing() const { return in_transaction_ && is_writing_; }

  /// The first of `count` new ids. Call it within a transaction.
  StatusOr<int64_t> NewIds(std::string_view counter, size_t count);
  StatusOr<Later<int64_t>> AskForNewIds(std::string_view counter, size_t count);

  void WakeServers();
  void Tidy() { connection_->Tidy(); }

  /// The connection, for what the backend does with it.
  StatusOr<io::SqlConnection*> Connection();
  int wake_fd();
  bool TakeWake();

 private:
  using Reply = std::shared_ptr<io::SqlReply>;

  std::string Expand(std::string_view statement) const;
  StatusOr<int64_t> Send(std::string_view statement, Arguments arguments,
                         const io::SqlRowReader& read);
  StatusOr<Reply> SendQuery(std::string_view statement, Arguments arguments,
                            std::function<void(Row&)> read);
  Status SendAhead(std::string_view statement, std::span<const io::SqlValue> arguments,
                   size_t width, const Reply& reply = nullptr);
  Status Await(const io::SqlReply& reply);

  std::unique_ptr<Backend> backend_;
  std::unique_ptr<io::SqlConnection> connection_;
  RepeatedReads repeated_reads_;
  bool in_transaction_ = false;
  bool is_writing_ = false;
  bool wake_after_commit_ = false;
};

}  // namespace cronwright::store
