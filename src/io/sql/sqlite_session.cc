#include <algorithm>
#include <limits>

#include <sqlite3.h>

#include "base/text.h"
#include "io/sql/session.h"
#include "io/sql/sqlite.h"
#include "io/sql/sqlite_argument_check.h"
#include "io/sql/statement.h"

// Opening a connection reads the whole schema, and closing the last one checkpoints the log. So a
// connection is kept unless a query has changed its state, which the authorizer sees.

namespace cronwright::io {
namespace {

constexpr int64_t kNothingInserted = std::numeric_limits<int64_t>::min();

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// Within a transaction these fail, or do nothing. `text` may go on with other statements.
bool NeedsAutocommit(std::string_view text) {
  const std::vector<std::string> words = LeadingTokens(text, 4);
  if (words.empty()) return false;
  if (words[0] != "pragma") return IsOneOf(words[0], {"begin", "vacuum", "detach"});
  const bool has_schema = words.size() == 4 && words[2] == ".";
  return words.size() > 1 &&
         IsOneOf(words[has_schema ? 3 : 1],
                 {"auto_vacuum", "encoding", "foreign_keys", "journal_mode", "locking_mode",
                  "page_size", "synchronous", "temp_store", "wal_checkpoint"});
}

class SqliteSession final : public SqlSession {
 public:
  explicit SqliteSession(std::unique_ptr<SqliteHandle> connection)
      : connection_(std::move(connection)) {
    sqlite3_set_authorizer(connection_->get(), Authorize, this);
    // The built-in ones would tell of an earlier query, which may be another run's.
    for (const auto& [name, function] : {std::pair{"last_insert_rowid", &LastInsertRowid},
                                         {"changes", &Changes},
                                         {"total_changes", &TotalChanges}}) {
      sqlite3_create_function(connection_->get(), name, 0, SQLITE_UTF8 | SQLITE_INNOCUOUS, this,
                              function, nullptr, nullptr);
    }
  }

  StatusOr<int64_t> Run(const SqlQuery& query) override {
    sqlite3_set_last_insert_rowid(connection_->get(), kNothingInserted);
    earlier_changes_ = sqlite3_total_changes64(connection_->get());
    StatusOr<int64_t> changed =
        HasSeveralStatements(query.text) ? RunScript(query.text) : RunStatement(query);
    Status outcome = changed.ok() ? Commit() : changed.status();
    if (connection_->in_transaction()) {
      outcome.Update(TransactionLeftOpen());
      sqlite3_exec(connection_->get(), "ROLLBACK", nullptr, nullptr, nullptr);
    }
    owns_transaction_ = false;
    RETURN_IF_ERROR(outcome);
    return changed;
  }

  void Interrupt() override { connection_->Interrupt(); }

  bool reusable() const override {
    return !has_state_ && !connection_->broken() && !connection_->in_transaction();
  }

 private:
  Status Begin(std::string_view how) {
    if (connection_->in_transaction()) return OkStatus();
    owns_transaction_ = true;
    return connection_->Execute(how, {}, nullptr).status();
  }

  // Leaves alone a transaction that the query began. Fails after an interrupt.
  Status Commit() {
    if (!std::exchange(owns_transaction_, false) || !connection_->in_transaction()) {
      return OkStatus();
    }
    return connection_->Execute("COMMIT", {}, nullptr).status();
  }

  StatusOr<int64_t> RunStatement(const SqlQuery& query) {
    const bool is_batch = query.batch_width > 0;
    RETURN_IF_ERROR(CheckSqliteArguments(query.arguments,
                                         is_batch ? query.batch_width : query.arguments.size()));
    if (is_batch || !NeedsAutocommit(query.text)) RETURN_IF_ERROR(Begin("BEGIN"));
    const RoundingWatch watch(connection_->get(), query.arguments);
    int64_t changed = 0;
    if (is_batch) {
      const size_t width = query.batch_width;
      RETURN_IF_ERROR(connection_->Check(query.text, width));
      for (size_t row = 0; row * width < query.arguments.size(); ++row) {
        const StatusOr<int64_t> one =
            connection_->Execute(query.text, query.arguments.subspan(row * width, width), nullptr);
        RETURN_IF_ERROR(InBatchAt(row, one.status()));
        changed += *one;
      }
    } else {
      ASSIGN_OR_RETURN(changed, connection_->Execute(query.text, query.arguments, query.read_row));
    }
    RETURN_IF_ERROR(watch.status());
    return changed;
  }

  StatusOr<int64_t> RunScript(const std::string& script) {
    for (std::string_view rest = script; !Trim(rest).empty();) {
      // A deferred transaction that has read does not wait for the lock when it comes to write.
      RETURN_IF_ERROR(NeedsAutocommit(rest) ? Commit() : Begin("BEGIN IMMEDIATE"));
      RETURN_IF_ERROR(RunFirst(rest));
    }
    return 0;
  }

  // Takes the first statement off `script`, which a zero byte follows.
  Status RunFirst(std::string_view& script) {
    if (connection_->broken()) return connection_->LastError();
    sqlite3_stmt* statement = nullptr;
    const char* tail = nullptr;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): with a size, SQLite copies it all.
    if (sqlite3_prepare_v2(connection_->get(), script.data(), -1, &statement, &tail) != SQLITE_OK) {
      return connection_->LastError();
    }
    script.remove_prefix(tail - script.data());
    if (!statement) return OkStatus();
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> owner(statement,
                                                                           sqlite3_finalize);
    // An unbound placeholder would be NULL.
    RETURN_IF_ERROR(CheckArgumentCount(sqlite3_bind_parameter_count(statement), 0));
    int code = SQLITE_ROW;
    while (code == SQLITE_ROW) code = sqlite3_step(statement);
    return code == SQLITE_DONE ? OkStatus() : connection_->LastError();
  }

  static int Authorize(void* self, int action, const char* name, const char* value,
                       const char* database, const char* /*trigger*/) {
    const bool sets_pragma = action == SQLITE_PRAGMA && value;
    // These hold for the whole process, and so for the store.
    if (sets_pragma &&
        IsOneOf(ToLower(name), {"hard_heap_limit", "soft_heap_limit", "temp_store_directory"})) {
      return SQLITE_DENY;
    }
    const bool changes_temp =
        action != SQLITE_READ && database && std::string_view(database) == "temp";
    if (sets_pragma || changes_temp || action == SQLITE_ATTACH) {
      static_cast<SqliteSession*>(self)->has_state_ = true;
    }
    return SQLITE_OK;
  }

  static void LastInsertRowid(sqlite3_context* call, int /*count*/, sqlite3_value** /*values*/) {
    const int64_t id = sqlite3_last_insert_rowid(sqlite3_context_db_handle(call));
    if (id == kNothingInserted) {
      sqlite3_result_error(
          call, "last_insert_rowid() follows no INSERT in this query; use INSERT ... RETURNING",
          -1);
    } else {
      sqlite3_result_int64(call, id);
    }
  }

  static int64_t OwnChanges(sqlite3_context* call) {
    return sqlite3_total_changes64(sqlite3_context_db_handle(call)) -
           static_cast<SqliteSession*>(sqlite3_user_data(call))->earlier_changes_;
  }

  static void Changes(sqlite3_context* call, int /*count*/, sqlite3_value** /*values*/) {
    sqlite3_result_int64(
        call, OwnChanges(call) == 0 ? 0 : sqlite3_changes64(sqlite3_context_db_handle(call)));
  }

  static void TotalChanges(sqlite3_context* call, int /*count*/, sqlite3_value** /*values*/) {
    sqlite3_result_int64(call, OwnChanges(call));
  }

  std::unique_ptr<SqliteHandle> connection_;
  int64_t earlier_changes_ = 0;
  bool owns_transaction_ = false;
  bool has_state_ = false;
};

}  // namespace

StatusOr<std::unique_ptr<SqlSession>> OpenSqliteSession(const std::string& path,
                                                        bool enforce_foreign_keys) {
  ASSIGN_OR_RETURN(auto connection, OpenSqliteHandle(path, {}));
  if (enforce_foreign_keys) RETURN_IF_ERROR(connection->ExecuteScript("PRAGMA foreign_keys = ON"));
  return std::make_unique<SqliteSession>(std::move(connection));
}

}  // namespace cronwright::io
