#include <algorithm>
#include <array>
#include <deque>

#include "io/sql/postgres_link.h"
#include "io/sql/postgres_result.h"
#include "io/sql/postgres_values.h"
#include "io/sql/session.h"
#include "io/sql/statement.h"

// A query takes two round trips of one pipeline:
//
//   1. our settings; the statement; BEGIN; SET CONSTRAINTS ALL IMMEDIATE; Flush
//   2. COMMIT; DISCARD ALL; Sync
//
// Until the Sync the server keeps the statement's implicit transaction open, and the late BEGIN
// adopts it. A BEGIN in front would rule out VACUUM and procedures that commit. PgBouncer, too,
// keeps us on one server connection until the Sync, so the reset reaches the session that we used.
//
// After a failure the connection is closed with no Sync. That rolls back, and makes PgBouncer
// close the server connection instead of lending it out with our locks or role.
//
// Statements are unnamed and parsed each time, because a prepared one keeps its arguments' types.

namespace cronwright::io {
namespace {

// How long a commit that is under way may still take after an interrupt.
constexpr Duration kCommitGrace = absl::Seconds(5);

// For each query, because behind PgBouncer DISCARD ALL also resets what we asked for at login.
constexpr char kApplySettings[] =
    "SELECT set_config('client_encoding', 'UTF8', false), "
    "set_config('extra_float_digits', '3', false), set_config('DateStyle', $1, false), "
    "set_config('TimeZone', $2, false), set_config('application_name', $3, false)";

Status CheckTransactionIsClosed(const std::vector<std::string_view>& statements) {
  bool is_open = false;
  for (const std::string_view statement : statements) {
    const TransactionControl control = TransactionControlOf(statement);
    if (control != TransactionControl::kNone) is_open = control == TransactionControl::kBegin;
  }
  return is_open ? TransactionLeftOpen() : OkStatus();
}

class PostgresSession final : public SqlSession {
 public:
  Status Open(const std::string& address, const PostgresOptions& options) {
    RETURN_IF_ERROR(link_.Connect(address, options));
    const auto reported = [&](const char* name, const char* fallback) {
      const char* value = PQparameterStatus(link_.get(), name);
      return std::string(value ? value : fallback);
    };
    // After the comma comes the order of day and month, which is for reading the user's dates.
    std::string style = reported("DateStyle", "");
    style.replace(0, style.find(','), "ISO");
    settings_ = {style, reported("TimeZone", "UTC"), reported("application_name", "cronwright")};
    return link_.Sent(PQenterPipelineMode(link_.get()));
  }

  StatusOr<int64_t> Run(const SqlQuery& query) override {
    RETURN_IF_ERROR(link_.Health());
    const std::vector<std::string_view> statements = SplitStatements(query.text);
    RETURN_IF_ERROR(CheckTransactionIsClosed(statements));
    is_clean_ = false;
    changed_ = 0;
    RETURN_IF_ERROR(SendSettings());
    RETURN_IF_ERROR(HasSeveralStatements(query.text) ? SendScript(statements)
                                                     : SendStatement(query));
    // Deferred triggers run now, while a timeout can still roll them back.
    RETURN_IF_ERROR(Send("SET CONSTRAINTS ALL IMMEDIATE"));
    RETURN_IF_ERROR(ReadReplies(query));
    RETURN_IF_ERROR(CommitAndReset());
    return changed_;
  }

  void Interrupt() override { link_.Interrupt(); }
  bool reusable() const override { return is_clean_ && link_.Health().ok(); }

  bool IsAlive(bool ping) override {
    link_.TakeNotifications();  // sees a server that has hung up, at no cost
    return link_.Health().ok() && (!ping || (SendSync().ok() && ReadSync().ok()));
  }

 private:
  // What to take from the reply to a command.
  enum class Reply { kNothing, kArgumentTypes, kRows };

  Status Sent(int outcome, Reply reply = Reply::kNothing) {
    RETURN_IF_ERROR(link_.Sent(outcome));
    pending_.push_back(reply);
    return pending_.size() % kCommandsPerFlush == 0 ? link_.Flush() : OkStatus();
  }

  Status Send(const char* command, std::span<const char* const> values = {}) {
    return Sent(PQsendQueryParams(link_.get(), command, static_cast<int>(values.size()), nullptr,
                                  values.data(), nullptr, nullptr, 0));
  }

  // In a transaction of their own, so that the user's statement is the first in its one.
  Status SendSettings() {
    const std::array values = {settings_[0].c_str(), settings_[1].c_str(), settings_[2].c_str()};
    RETURN_IF_ERROR(Send("BEGIN"));
    RETURN_IF_ERROR(Send(kApplySettings, values));
    return Send("COMMIT");
  }

  // This and SendScript() end within a transaction.
  Status SendStatement(const SqlQuery& query) {
    PGconn* connection = link_.get();
    RETURN_IF_ERROR(
        Sent(PQsendPrepare(connection, "", NumberPlaceholders(query.text).c_str(), 0, nullptr)));
    RETURN_IF_ERROR(Sent(PQsendDescribePrepared(connection, ""), Reply::kArgumentTypes));
    const size_t width = WidthOf(query);
    types_.assign(width, InvalidOid);
    if (std::ranges::any_of(query.arguments, PostgresArguments::DependsOnType)) {
      RETURN_IF_ERROR(ReadReplies(query));
    }
    size_t next = 0;
    do {
      const Status encoded = arguments_.Encode(query.arguments.subspan(next, width), types_);
      if (!encoded.ok())
        return link_.Abandon(query.batch_width > 0 ? InBatchAt(next / width, encoded) : encoded);
      RETURN_IF_ERROR(Sent(arguments_.Send(connection, ""), Reply::kRows));
      next += width;
    } while (next < query.arguments.size());
    return Send("BEGIN");
  }

  // One by one: as a simple query, a script would commit by itself and end with a Sync.
  Status SendScript(std::span<const std::string_view> statements) {
    using enum TransactionControl;
    // Ours takes the place of a final COMMIT, and is not sent after a timeout.
    if (TransactionControlOf(statements.back()) == kCommit) {
      statements = statements.first(statements.size() - 1);
    }
    bool is_open = false;
    for (const std::string_view statement : statements) {
      const TransactionControl control = TransactionControlOf(statement);
      if (!is_open && control != kBegin) RETURN_IF_ERROR(Send("BEGIN"));
      RETURN_IF_ERROR(Send(std::string(statement).c_str()));
      is_open = control == kNone || control == kBegin;
    }
    return is_open ? OkStatus() : Send("BEGIN");
  }

  static size_t WidthOf(const SqlQuery& query) {
    return query.batch_width > 0 ? query.batch_width : query.arguments.size();
  }

  Status ReadReplies(const SqlQuery& query) {
    RETURN_IF_ERROR(link_.Sent(PQsendFlushRequest(link_.get())));
    RETURN_IF_ERROR(link_.Flush());
    for (size_t runs = 0; !pending_.empty(); pending_.pop_front()) {
      const Reply reply = pending_.front();
      const bool is_of_batch = reply == Reply::kRows && query.batch_width > 0;
      if (PQsetSingleRowMode(link_.get()) != 1 && reply == Reply::kRows) {
        return link_.Abandon(Failure("libpq refused to return rows one by one"));
      }
      PostgresRows rows;
      while (true) {
        ASSIGN_OR_RETURN(const PostgresResult result, link_.Next());
        if (!result) break;
        if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR)
          return is_of_batch ? InBatchAt(runs, ErrorOf(result.get())) : ErrorOf(result.get());
        // The statement may still be running, and holding locks.
        const Status taken = Take(reply, result.get(), query, rows);
        if (!taken.ok()) return link_.Abandon(taken);
      }
      if (is_of_batch) ++runs;
    }
    return link_.Health();
  }

  Status Take(Reply reply, PGresult* result, const SqlQuery& query, PostgresRows& rows) {
    const ExecStatusType state = PQresultStatus(result);
    if (state == PGRES_COPY_IN || state == PGRES_COPY_OUT) return CopyIsUnsupported();
    if (reply == Reply::kArgumentTypes) {
      types_ = ArgumentTypesOf(result);
      return CheckArgumentCount(types_.size(), WidthOf(query));
    }
    if (reply == Reply::kNothing) return OkStatus();
    if (state != PGRES_SINGLE_TUPLE) changed_ += ChangedRows(result);
    const bool is_wanted = state == PGRES_SINGLE_TUPLE && query.read_row && query.batch_width == 0;
    return is_wanted ? query.read_row(rows.Decode(result)) : OkStatus();
  }

  Status CommitAndReset() {
    const auto unanswered = [](const Status& cause) {
      return absl::DataLossError(fmt::format(
          "the commit was not answered, so the query may have taken effect: {}", MessageOf(cause)));
    };
    link_.set_interrupt_grace(kCommitGrace);
    RETURN_IF_ERROR(Send("COMMIT"));
    RETURN_IF_ERROR(Send("DISCARD ALL"));
    if (const Status sent = SendSync(); !sent.ok()) return unanswered(sent);
    const StatusOr<PostgresResult> commit = link_.Next();
    if (!commit.ok()) return unanswered(commit.status());
    if (PQresultStatus(commit->get()) != PGRES_COMMAND_OK) {
      const Status error = ErrorOf(commit->get());
      return FieldOf(commit->get(), PG_DIAG_SEVERITY_NONLOCALIZED) == "ERROR" ? error
                                                                              : unanswered(error);
    }
    is_clean_ = ReadSync().ok();
    pending_.clear();
    link_.set_interrupt_grace(absl::ZeroDuration());
    return OkStatus();
  }

  Status SendSync() {
    RETURN_IF_ERROR(link_.Sent(PQpipelineSync(link_.get())));
    return link_.Flush();
  }

  Status ReadSync() {
    while (true) {
      RETURN_IF_ERROR(link_.Health());
      ASSIGN_OR_RETURN(const PostgresResult result, link_.Next());
      if (!result) continue;
      if (PQresultStatus(result.get()) == PGRES_PIPELINE_SYNC) return OkStatus();
      if (PQresultStatus(result.get()) != PGRES_COMMAND_OK) return ErrorOf(result.get());
    }
  }

  PostgresLink link_;
  std::array<std::string, 3> settings_;  // the arguments of kApplySettings
  std::deque<Reply> pending_;
  std::vector<Oid> types_;
  PostgresArguments arguments_;
  int64_t changed_ = 0;
  bool is_clean_ = true;
};

}  // namespace

StatusOr<std::unique_ptr<SqlSession>> OpenPostgresSession(const std::string& address,
                                                          const PostgresOptions& options) {
  auto session = std::make_unique<PostgresSession>();
  RETURN_IF_ERROR(session->Open(address, options));
  return session;
}

}  // namespace cronwright::io
