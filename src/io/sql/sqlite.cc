#include "io/sql/sqlite.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>

#include <absl/cleanup/cleanup.h>
#include <sqlite3.h>

#include "base/text.h"
#include "io/overloaded.h"
#include "io/sql/statement.h"

namespace cronwright::io {
namespace {

using Clock = std::chrono::steady_clock;
using StatementHandle = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

// The first is SQLite's own default.
constexpr int kUsualLogPages = 1000;
constexpr int kMostLogPages = 4000;

struct SqliteStatement {
  StatementHandle handle{nullptr, sqlite3_finalize};
  // SQLite takes `$2` for a name, and numbers names as it meets them. This holds the argument for
  // each of its numbers.
  std::vector<size_t> argument_of;
  size_t argument_count = 0;
};

// To SQLite a null pointer means NULL, even with a size of zero.
const char* NonNull(std::string_view text) { return text.empty() ? "" : text.data(); }

int Bind(sqlite3_stmt* statement, int index, const SqlValue& value) {
  const auto bind_text = [&](std::string_view text) {
    return sqlite3_bind_text64(statement, index, NonNull(text), text.size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  };
  return std::visit(
      Overloaded{[&](std::monostate) { return sqlite3_bind_null(statement, index); },
                 [&](bool flag) { return sqlite3_bind_int(statement, index, flag); },
                 [&](int64_t number) { return sqlite3_bind_int64(statement, index, number); },
                 [&](double number) { return sqlite3_bind_double(statement, index, number); },
                 [&](SqlJson json) { return bind_text(json.text); }, bind_text,
                 [&](SqlBlob blob) {
                   return sqlite3_bind_blob64(statement, index, NonNull(blob.bytes),
                                              blob.bytes.size(), SQLITE_STATIC);
                 }},
      value);
}

SqlValue ReadCell(sqlite3_stmt* statement, int column) {
  const auto sized = [&](const void* data) {
    return std::string_view(static_cast<const char*>(data),
                            sqlite3_column_bytes(statement, column));
  };
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
      return static_cast<int64_t>(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
      return sqlite3_column_double(statement, column);
    case SQLITE_TEXT:
      return sized(sqlite3_column_text(statement, column));
    case SQLITE_BLOB:
      return SqlBlob{sized(sqlite3_column_blob(statement, column))};
    default:
      return std::monostate();
  }
}

absl::StatusCode CodeOfSqliteError(int code) {
  for (const int kind : {SQLITE_IOERR, SQLITE_FULL, SQLITE_NOMEM, SQLITE_READONLY, SQLITE_CANTOPEN,
                         SQLITE_CORRUPT, SQLITE_NOTADB, SQLITE_BUSY}) {
    if ((code & 0xff) == kind) return absl::StatusCode::kInternal;
  }
  return absl::StatusCode::kUnknown;
}

class SqliteConnection final : public SqliteHandle {
 public:
  ~SqliteConnection() override {
    cache_.clear();
    sqlite3_close(db_);
  }

  Status Open(const std::string& path, const SqliteOptions& options) {
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI |
                      (options.create ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(path.c_str(), &db_, flags, nullptr) != SQLITE_OK) {
      errno = sqlite3_system_errno(db_);
      if (errno != 0) return ErrnoFailure("cannot open the database " + path);
      return Failure("cannot open the database {}: {}", path, sqlite3_errmsg(db_));
    }
    busy_timeout_ = options.busy_timeout;
    sqlite3_busy_handler(db_, KeepWaiting, this);
    // Unlike sqlite3_interrupt, this also catches a statement that had not quite begun.
    sqlite3_progress_handler(db_, 10'000, ShouldStop, this);
    return OkStatus();
  }

  StatusOr<int64_t> Execute(std::string_view statement, std::span<const SqlValue> arguments,
                            const SqlRowReader& read_row) override {
    ASSIGN_OR_RETURN(const SqliteStatement* prepared, Prepare(statement, arguments.size()));
    return Run(*prepared, arguments, read_row);
  }

  StatusOr<std::vector<int64_t>> ExecuteMany(std::string_view statement,
                                             std::span<const SqlValue> arguments,
                                             size_t width) override {
    if (arguments.empty()) return std::vector<int64_t>();
    if (in_transaction()) return RunEach(statement, arguments, width);
    RETURN_IF_ERROR(ExecuteScript("BEGIN IMMEDIATE"));
    const absl::Cleanup roll_back = [this] {
      if (in_transaction()) sqlite3_exec(db_, "ROLLBACK", nullptr, nullptr, nullptr);
    };
    ASSIGN_OR_RETURN(auto changes, RunEach(statement, arguments, width));
    RETURN_IF_ERROR(ExecuteScript("COMMIT"));
    return changes;
  }

  Status ExecuteScript(const std::string& statements) override {
    if (interrupted_) return Interrupted();
    const int code = sqlite3_exec(db_, statements.c_str(), nullptr, nullptr, nullptr);
    return code == SQLITE_OK ? OkStatus() : LastError();
  }

  Status Flush() override {
    // With fewer, a second sync would cost more than it takes off the commit's.
    constexpr int kPagesWorthASync = 100;
    TakePagesWritten();
    int code = sqlite3_db_cacheflush(db_);
    if (code == SQLITE_OK && TakePagesWritten() >= kPagesWorthASync) code = SyncLog();
    return code == SQLITE_OK ? OkStatus() : Status(CodeOfSqliteError(code), sqlite3_errstr(code));
  }

  void Tidy() override {
    sqlite3_wal_hook(db_, NoteCommit, this);
    CheckpointPast(kUsualLogPages);
  }

  void Interrupt() override { interrupted_ = true; }
  bool broken() const override { return interrupted_; }
  bool in_transaction() const override { return sqlite3_get_autocommit(db_) == 0; }

  sqlite3* get() const override { return db_; }

  Status Check(std::string_view statement, size_t argument_count) override {
    return Prepare(statement, argument_count).status();
  }

  Status LastError() const override {
    if (interrupted_) return Interrupted();
    const int code = sqlite3_extended_errcode(db_);
    const char* message = sqlite3_errmsg(db_);
    if (code == SQLITE_CONSTRAINT_PRIMARYKEY || code == SQLITE_CONSTRAINT_UNIQUE) {
      return absl::AlreadyExistsError(message);
    }
    const int kind = sqlite3_errcode(db_) & 0xff;
    if (kind == SQLITE_BUSY || kind == SQLITE_LOCKED) return absl::UnavailableError(message);
    // "disk I/O error" alone does not tell a quota from a failing disk.
    const int cause = kind == SQLITE_IOERR ? sqlite3_system_errno(db_) : 0;
    return {CodeOfSqliteError(kind),
            cause == 0 ? message : fmt::format("{}: {}", message, std::strerror(cause))};
  }

 private:
  static Status Interrupted() { return absl::CancelledError("the statement was interrupted"); }

  static int ShouldStop(void* self) { return static_cast<SqliteConnection*>(self)->interrupted_; }

  static int NoteCommit(void* opaque, sqlite3* /*db*/, const char* /*name*/, int log_pages) {
    auto& self = *static_cast<SqliteConnection*>(opaque);
    self.log_pages_ = log_pages;
    self.CheckpointPast(kMostLogPages);
    return SQLITE_OK;
  }

  int TakePagesWritten() {
    int pages = 0;
    int unused = 0;
    sqlite3_db_status(db_, SQLITE_DBSTATUS_CACHE_WRITE, &pages, &unused, /*resetFlg=*/1);
    return pages;
  }

  int SyncLog() {
    sqlite3_file* log = nullptr;
    const int code =
        sqlite3_file_control(db_, "main", SQLITE_FCNTL_JOURNAL_POINTER, static_cast<void*>(&log));
    return code == SQLITE_OK && log->pMethods ? log->pMethods->xSync(log, SQLITE_SYNC_NORMAL)
                                              : code;
  }

  // One that fails or does not finish is tried again after the next commit.
  void CheckpointPast(int pages) {
    if (log_pages_ < pages) return;
    log_pages_ = 0;
    sqlite3_wal_checkpoint(db_, nullptr);
  }

  static int KeepWaiting(void* opaque, int tries) {
    auto& self = *static_cast<SqliteConnection*>(opaque);
    if (tries == 0) self.busy_since_ = Clock::now();
    if (self.interrupted_) return 0;
    if (absl::FromChrono(Clock::now() - self.busy_since_) >= self.busy_timeout_) return 0;
    sqlite3_sleep(std::min(1 + tries / 4, 10));
    return 1;
  }

  // Takes the first statement off `text`. The handle is null if only comments are left.
  StatusOr<StatementHandle> CompileNext(std::string_view& text) {
    sqlite3_stmt* handle = nullptr;
    const char* start = NonNull(text);
    const char* tail = nullptr;
    if (sqlite3_prepare_v3(db_, start, static_cast<int>(text.size()), SQLITE_PREPARE_PERSISTENT,
                           &handle, &tail) != SQLITE_OK) {
      return LastError();
    }
    text.remove_prefix(tail - start);
    return StatementHandle(handle, sqlite3_finalize);
  }

  StatusOr<SqliteStatement> Compile(std::string_view text) {
    SqliteStatement prepared;
    ASSIGN_OR_RETURN(prepared.handle, CompileNext(text));
    if (!prepared.handle) return Invalid("the statement is empty");
    if (const auto second = CompileNext(text); !second.ok() || *second) {
      return Invalid("only one statement can run at a time");
    }
    for (int i = 1; i <= sqlite3_bind_parameter_count(prepared.handle.get()); ++i) {
      const char* name = sqlite3_bind_parameter_name(prepared.handle.get(), i);
      const int64_t number = name && name[0] == '$' ? ParseInt(name + 1).value_or(0) : i;
      if (number < 1) return Invalid("{} is not a placeholder: write $1, $2 or ?", name);
      prepared.argument_of.push_back(number - 1);
      prepared.argument_count = std::max<size_t>(prepared.argument_count, number);
    }
    return prepared;
  }

  StatusOr<const SqliteStatement*> Prepare(std::string_view text, size_t argument_count) {
    if (interrupted_) return Interrupted();
    auto found = cache_.find(text);
    if (found == cache_.end()) {
      ASSIGN_OR_RETURN(SqliteStatement prepared, Compile(text));
      if (cache_.size() == kMaxPreparedStatements) cache_.clear();
      found = cache_.emplace(text, std::move(prepared)).first;
    }
    RETURN_IF_ERROR(CheckArgumentCount(found->second.argument_count, argument_count));
    return &found->second;
  }

  StatusOr<int64_t> Run(const SqliteStatement& prepared, std::span<const SqlValue> arguments,
                        const SqlRowReader& read_row) {
    sqlite3_stmt* statement = prepared.handle.get();
    const absl::Cleanup reset = [statement] { sqlite3_reset(statement); };
    int index = 0;
    for (const size_t argument : prepared.argument_of) {
      if (Bind(statement, ++index, arguments[argument]) != SQLITE_OK) return LastError();
    }
    const int64_t changed_before = sqlite3_total_changes64(db_);
    int code = sqlite3_step(statement);
    if (code == SQLITE_ROW && read_row) ReadNames(statement);
    for (; code == SQLITE_ROW; code = sqlite3_step(statement)) {
      if (!read_row) continue;
      for (size_t i = 0; i < cells_.size(); ++i) cells_[i] = ReadCell(statement, i);
      RETURN_IF_ERROR(read_row({names_, cells_}));
    }
    if (code != SQLITE_DONE) return LastError();
    // sqlite3_changes keeps the count of an earlier statement if this one was not a write.
    return sqlite3_total_changes64(db_) == changed_before ? 0 : sqlite3_changes64(db_);
  }

  StatusOr<std::vector<int64_t>> RunEach(std::string_view statement,
                                         std::span<const SqlValue> arguments, size_t width) {
    ASSIGN_OR_RETURN(const SqliteStatement* prepared, Prepare(statement, width));
    std::vector<int64_t> changes(arguments.size() / width);
    const SqlRowReader no_reader;
    for (size_t i = 0; i < changes.size(); ++i) {
      ASSIGN_OR_RETURN(changes[i], Run(*prepared, arguments.subspan(i * width, width), no_reader));
    }
    return changes;
  }

  // Only after the first step, which compiles the statement again if the schema has changed.
  void ReadNames(sqlite3_stmt* statement) {
    names_.resize(sqlite3_column_count(statement));
    cells_.resize(names_.size());
    for (size_t i = 0; i < names_.size(); ++i) names_[i] = sqlite3_column_name(statement, i);
  }

  sqlite3* db_ = nullptr;
  StatementCache<SqliteStatement> cache_;
  std::vector<std::string> names_;
  std::vector<SqlValue> cells_;
  int log_pages_ = 0;
  Duration busy_timeout_;
  Clock::time_point busy_since_;
  std::atomic<bool> interrupted_ = false;
};

// Counting memory takes a global lock for every allocation. And each temporary table, such as that
// of a RETURNING, would begin by taking twenty pages from the heap.
bool ConfigureSqlite() {
  return sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0) == SQLITE_OK &&
         sqlite3_config(SQLITE_CONFIG_PAGECACHE, nullptr, 0, 0) == SQLITE_OK;
}

}  // namespace

StatusOr<std::unique_ptr<SqliteHandle>> OpenSqliteHandle(const std::string& path,
                                                         const SqliteOptions& options) {
  [[maybe_unused]] static const bool kIsConfigured = ConfigureSqlite();
  auto connection = std::make_unique<SqliteConnection>();
  RETURN_IF_ERROR(connection->Open(path, options));
  return connection;
}

StatusOr<std::unique_ptr<SqlConnection>> OpenSqlite(const std::string& path,
                                                    const SqliteOptions& options) {
  ASSIGN_OR_RETURN(auto connection, OpenSqliteHandle(path, options));
  // Otherwise a statement that has an argument where a partial index has a constant, as in
  // `replica = $1`, is compiled again each time that it runs.
  sqlite3_db_config(connection->get(), SQLITE_DBCONFIG_ENABLE_QPSG, 1, nullptr);
  return connection;
}

}  // namespace cronwright::io
