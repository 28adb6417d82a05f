// Statements join libpq's pipeline as they come, and Await ends it with a Sync and reads the
// replies. After a failure the server skips the rest up to the Sync, a COMMIT included.

#include <algorithm>
#include <chrono>
#include <utility>

#include <absl/cleanup/cleanup.h>
#include <libpq-fe.h>

#include "base/digest.h"
#include "io/sql/connection.h"
#include "io/sql/postgres_link.h"
#include "io/sql/postgres_result.h"
#include "io/sql/postgres_values.h"
#include "io/sql/statement.h"

namespace cronwright::io {
namespace {

// Past this many rows that nobody wants, a new connection is cheaper than reading on.
constexpr int kMaxUnwantedRows = 1000;
// Bounds the memory of a long transaction, and how far it goes on after a failure.
constexpr size_t kMaxBytesAhead = 4 << 20;
constexpr std::chrono::milliseconds kQuickRoundTrip(10);
constexpr size_t kMaxQuickStatements = 16;
constexpr std::string_view kReadOnlyTransaction = "25006";

struct Prepared {
  std::string name;
  /// Of its arguments. Unset until the server has described it.
  std::optional<std::vector<Oid>> types;
  /// Whether it may wait for a row that another has locked.
  bool locks_rows = true;
  /// Whether its last round trip was.
  bool was_quick = false;
};

// Commands in the pipeline: two that prepare a statement, or some runs of one.
struct Awaited {
  size_t commands = 0;
  Prepared* describes = nullptr;
  Prepared* runs = nullptr;
  std::shared_ptr<SqlReply> reply;
};

bool MayLockRows(std::string_view statement) {
  const std::string_view verb = statement.substr(0, statement.find(' '));
  return (verb != "SELECT" && verb != "BEGIN" && verb != "SET") ||
         statement.find(" FOR ") != std::string_view::npos;
}

// A table has changed under a prepared statement, or the session has forgotten it. Either is found
// before the statement starts, unless the error has a context and so came from within a function.
bool IsOutdatedPlan(const PGresult* result) {
  return FieldOf(result, PG_DIAG_CONTEXT).empty() &&
         (FieldOf(result, PG_DIAG_SQLSTATE) == "26000" ||
          FieldOf(result, PG_DIAG_SOURCE_FUNCTION) == "RevalidateCachedQuery");
}

// A statement keeps the types that its arguments had when it was prepared, which may be the cause.
bool MayBeAboutTypes(const PGresult* result) {
  const std::string_view state = FieldOf(result, PG_DIAG_SQLSTATE);
  return state.starts_with("22") || state.starts_with("42");
}

class PostgresConnection final : public SqlConnection {
 public:
  Status Open(const std::string& address, const PostgresOptions& options) {
    RETURN_IF_ERROR(link_.Connect(address, options));
    const char* style = PQparameterStatus(link_.get(), "DateStyle");
    if (style && std::string_view(style).starts_with("ISO")) return OkStatus();
    return ExecuteScript("SET DateStyle = ISO");
  }

  StatusOr<int64_t> Execute(std::string_view statement, std::span<const SqlValue> arguments,
                            const SqlRowReader& read_row) override {
    const bool is_alone = awaited_.empty() && !in_transaction();
    plan_outdated_ = false;
    StatusOr<std::vector<int64_t>> changes = SendAndAwait(statement, arguments, 0, read_row);
    if (plan_outdated_ && is_alone) changes = SendAndAwait(statement, arguments, 0, read_row);
    RETURN_IF_ERROR(changes.status());
    return changes->front();
  }

  StatusOr<std::vector<int64_t>> ExecuteMany(std::string_view statement,
                                             std::span<const SqlValue> arguments,
                                             size_t width) override {
    if (arguments.empty()) return std::vector<int64_t>();
    return SendAndAwait(statement, arguments, width, nullptr);
  }

  Status SendAhead(std::string_view statement, std::span<const SqlValue> arguments, size_t width,
                   const std::shared_ptr<SqlReply>& reply) override {
    RETURN_IF_ERROR(link_.Health());
    // The server would only say that something has failed, and would answer COMMIT with success.
    if (!aborted_by_.ok() && statement != "ROLLBACK") return aborted_by_;
    if (bytes_ahead_ > kMaxBytesAhead) RETURN_IF_ERROR(Await());
    if (NeedsEarlyAnswer()) RETURN_IF_ERROR(link_.Sent(PQsendFlushRequest(link_.get())));
    const size_t runs = width == 0 ? 1 : arguments.size() / width;
    if (width == 0) width = arguments.size();
    ASSIGN_OR_RETURN(Prepared * prepared, Prepare(statement, arguments, width));
    const std::vector<Oid> any_types(prepared->types ? 0 : width, InvalidOid);
    const std::span<const Oid> types = prepared->types ? *prepared->types : any_types;
    RETURN_IF_ERROR(link_.Sent(PQenterPipelineMode(link_.get())));
    for (size_t i = 0; i < runs; ++i) {
      const Status encoded = arguments_.Encode(arguments.subspan(i * width, width), types);
      // The runs before it must not commit.
      if (!encoded.ok()) return i == 0 ? encoded : link_.Abandon(encoded);
      RETURN_IF_ERROR(link_.Sent(arguments_.Send(link_.get(), prepared->name)));
      bytes_ahead_ += arguments_.size();
      if (++commands_sent_ % kCommandsPerFlush == 0) RETURN_IF_ERROR(link_.Flush());
    }
    awaited_.push_back({.commands = runs, .runs = prepared, .reply = reply});
    return OkStatus();
  }

  Status Await() override {
    if (PQpipelineStatus(link_.get()) == PQ_PIPELINE_OFF) return link_.Health();
    const std::vector<Awaited> awaited = std::exchange(awaited_, {});
    bytes_ahead_ = 0;
    // A reader that throws leaves replies that nobody could tell from those of later statements.
    absl::Cleanup give_up = [this] { link_.Abandon(OkStatus()).IgnoreError(); };
    Status outcome;
    const auto began = std::chrono::steady_clock::now();
    const Status read = ReadReplies(awaited, outcome);
    std::move(give_up).Cancel();
    if (!read.ok()) outcome = read;
    const bool was_quick = std::chrono::steady_clock::now() - began < kQuickRoundTrip;
    for (const Awaited& one : awaited) {
      if (one.runs) one.runs->was_quick = was_quick;
      if (one.reply && !one.reply->outcome) one.reply->outcome = outcome;
    }
    NoteOutcome(outcome);
    return outcome;
  }

  Status ExecuteScript(const std::string& statements) override {
    RETURN_IF_ERROR(Await());
    RETURN_IF_ERROR(link_.Sent(PQsendQuery(link_.get(), statements.c_str())));
    RETURN_IF_ERROR(link_.Flush());
    Status outcome;
    RETURN_IF_ERROR(ReadCommand({}, outcome).status());
    NoteOutcome(outcome);
    return outcome;
  }

  void Interrupt() override { link_.Interrupt(); }
  bool broken() const override { return !link_.Health().ok(); }

  bool in_transaction() const override {
    const PGTransactionStatusType state = PQtransactionStatus(link_.get());
    return !broken() && (state == PQTRANS_INTRANS || state == PQTRANS_INERROR);
  }

  int notification_fd() const override { return PQsocket(link_.get()); }

  bool TakeNotifications() override { return link_.TakeNotifications(); }

 private:
  StatusOr<std::vector<int64_t>> SendAndAwait(std::string_view statement,
                                              std::span<const SqlValue> arguments, size_t width,
                                              const SqlRowReader& read_row) {
    const auto reply = std::make_shared<SqlReply>(SqlReply{.read_row = read_row});
    RETURN_IF_ERROR(SendAhead(statement, arguments, width, reply));
    RETURN_IF_ERROR(Await());
    return std::move(reply->changes);
  }

  // Each statement answers as it ends, or many slow ones would pass for one long silence. But each
  // answer wakes both sides, so two may share one, and so may a few reads that have proved quick.
  bool NeedsEarlyAnswer() const {
    if (awaited_.size() <= 1) return false;
    const Prepared* last = awaited_.back().runs;
    return !last || last->locks_rows || !last->was_quick || awaited_.size() > kMaxQuickStatements;
  }

  // A statement's first run waits for its description only if its arguments' types matter.
  StatusOr<Prepared*> Prepare(std::string_view text, std::span<const SqlValue> arguments,
                              size_t width) {
    if (!cache_.contains(text)) RETURN_IF_ERROR(Compile(text));
    Prepared& prepared = cache_.find(text)->second;
    if (!prepared.types) {
      if (std::ranges::none_of(arguments, PostgresArguments::DependsOnType)) return &prepared;
      RETURN_IF_ERROR(Await());
    }
    RETURN_IF_ERROR(CheckArgumentCount(prepared.types->size(), width));
    return &prepared;
  }

  Status Compile(std::string_view text) {
    if (names_used_ >= kMaxPreparedStatements && aborted_by_.ok()) {
      RETURN_IF_ERROR(ExecuteScript("DEALLOCATE ALL"));
      cache_.clear();
      names_used_ = 0;
    }
    Prepared& prepared = cache_[std::string(text)];
    prepared.name = fmt::format("cronwright_{}_{}", name_prefix_, names_used_++);
    prepared.locks_rows = MayLockRows(text);
    awaited_.push_back({.commands = 2, .describes = &prepared});
    PGconn* connection = link_.get();
    RETURN_IF_ERROR(link_.Sent(PQenterPipelineMode(connection)));
    RETURN_IF_ERROR(link_.Sent(PQsendPrepare(connection, prepared.name.c_str(),
                                             NumberPlaceholders(text).c_str(), 0, nullptr)));
    return link_.Sent(PQsendDescribePrepared(connection, prepared.name.c_str()));
  }

  // Reads to the end of the pipeline whatever `outcome` becomes, so that the connection stays
  // usable. Fails itself if it is not.
  Status ReadReplies(std::span<const Awaited> awaited, Status& outcome) {
    // The end of the pipeline commits, which must not happen after an interrupt.
    if (const Status health = link_.Health(); !health.ok())
      return absl::IsCancelled(health) ? link_.Abandon(health) : health;
    RETURN_IF_ERROR(link_.Sent(PQpipelineSync(link_.get())));
    RETURN_IF_ERROR(link_.Flush());
    for (const Awaited& one : awaited) {
      for (size_t i = 0; i < one.commands; ++i) {
        RETURN_IF_ERROR(link_.Health());
        ASSIGN_OR_RETURN(const bool has_committed, ReadCommand(one, outcome));
        if (has_committed && one.reply) one.reply->outcome = OkStatus();
      }
    }
    while (true) {
      RETURN_IF_ERROR(link_.Health());
      ASSIGN_OR_RETURN(const PostgresResult result, link_.Next());
      if (result && PQresultStatus(result.get()) == PGRES_PIPELINE_SYNC) break;
      if (result) RETURN_IF_ERROR(NoteFailure(result.get(), outcome));
    }
    return link_.Sent(PQexitPipelineMode(link_.get()));
  }

  // Returns whether it was a COMMIT that held, which no later failure undoes.
  StatusOr<bool> ReadCommand(const Awaited& awaited, Status& outcome) {
    const bool has_reader = awaited.reply && awaited.reply->read_row;
    if (has_reader) PQsetSingleRowMode(link_.get());
    PostgresRows rows;
    bool has_committed = false;
    for (int unwanted = 0; unwanted <= kMaxUnwantedRows;) {
      ASSIGN_OR_RETURN(const PostgresResult result, link_.Next());
      if (!result) return has_committed;
      const ExecStatusType state = PQresultStatus(result.get());
      if (state == PGRES_COMMAND_OK || state == PGRES_TUPLES_OK || state == PGRES_EMPTY_QUERY) {
        has_committed = std::string_view(PQcmdStatus(result.get())) == "COMMIT";
        if (awaited.reply) awaited.reply->changes.push_back(ChangedRows(result.get()));
        if (awaited.describes) awaited.describes->types = ArgumentTypesOf(result.get());
      } else if (state != PGRES_SINGLE_TUPLE && state != PGRES_PIPELINE_ABORTED) {
        RETURN_IF_ERROR(NoteFailure(result.get(), outcome));
      } else if (!outcome.ok()) {
        ++unwanted;
      }
      for (int row = 0; has_reader && outcome.ok() && row < PQntuples(result.get()); ++row)
        outcome = awaited.reply->read_row(rows.Decode(result.get(), row));
    }
    return link_.Abandon(outcome);
  }

  void NoteOutcome(const Status& outcome) {
    aborted_by_.Update(outcome);
    if (PQtransactionStatus(link_.get()) != PQTRANS_INERROR) aborted_by_ = OkStatus();
    if (outcome.ok()) return;
    // Those that were skipped have not been prepared.
    std::erase_if(cache_, [&](const auto& one) { return doubts_cache_ || !one.second.types; });
    doubts_cache_ = false;
  }

  // Keeps the first failure in `outcome`. Fails itself if no more results can be read.
  Status NoteFailure(const PGresult* result, Status& outcome) {
    if (PQresultStatus(result) != PGRES_FATAL_ERROR) {
      return link_.Abandon(CopyIsUnsupported());
    }
    // After a failover the address may have led to a standby, and only a new connection leaves it.
    if (FieldOf(result, PG_DIAG_SQLSTATE) == kReadOnlyTransaction) {
      return link_.Abandon(absl::UnavailableError(ErrorOf(result).message()));
    }
    plan_outdated_ = IsOutdatedPlan(result);
    doubts_cache_ |= plan_outdated_ || MayBeAboutTypes(result);
    outcome.Update(ErrorOf(result));
    return OkStatus();
  }

  PostgresLink link_;
  StatementCache<Prepared> cache_;
  // Behind PgBouncer clients share sessions, where an equal name would run another's statement.
  std::string name_prefix_ = RandomHex(8);
  size_t names_used_ = 0;
  bool plan_outdated_ = false;
  bool doubts_cache_ = false;
  PostgresArguments arguments_;
  std::vector<Awaited> awaited_;
  size_t bytes_ahead_ = 0;
  size_t commands_sent_ = 0;
  /// What has spoilt the open transaction.
  Status aborted_by_;
};

}  // namespace

StatusOr<std::unique_ptr<SqlConnection>> OpenPostgres(const std::string& address,
                                                      const PostgresOptions& options) {
  auto connection = std::make_unique<PostgresConnection>();
  RETURN_IF_ERROR(connection->Open(address, options));
  return connection;
}

}  // namespace cronwright::io
