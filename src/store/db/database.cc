#include "store/db/database.h"

#include <numeric>

#include <absl/cleanup/cleanup.h>
#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_replace.h>

#include "base/invariant.h"
#include "base/text.h"
#include "expr/json.h"
#include "store/cluster/replicas.h"
#include "store/db/column_arrays.h"

namespace cronwright::store {
namespace {

constexpr size_t kRowsPerInsert[] = {32, 8, 1};
// Fewer are changed sooner one by one.
constexpr size_t kRowsWorthAJoin = 8;

std::string Repeated(const std::string& item, size_t times) {
  std::string text = item;
  text.reserve(times * (item.size() + 1));
  while (--times > 0) (text += ',') += item;
  return text;
}

std::string WithStates(std::string_view statement) {
  static const auto kStates = [] {
    std::vector<std::pair<std::string, std::string>> states = {
        {"@bucket_size", std::to_string(kBucketSize)},
        {"@no_replica", "0"},
        {"@on_offer", std::to_string(kOnOffer)},
        {"@gone", std::to_string(static_cast<int>(Replica::State::kGone))}};
    for (int status = 0; status <= static_cast<int>(RunStatus::kMissed); ++status) {
      states.emplace_back(fmt::format("@{}", NameOf(static_cast<RunStatus>(status))),
                          std::to_string(status));
    }
    return states;
  }();
  if (statement.find('@') == std::string_view::npos) return std::string(statement);
  return absl::StrReplaceAll(ToAbsl(statement), kStates);
}

std::vector<io::SqlValue> ValuesOf(Arguments arguments) {
  std::vector<io::SqlValue> values;
  values.reserve(arguments.size());
  for (const Argument& argument : arguments) values.push_back(argument.value);
  return values;
}

io::SqlRowReader RowReader(std::function<void(Row&)> read) {
  return [read = std::move(read)](const io::SqlRow& cells) {
    Row row(cells);
    read(row);
    return OkStatus();
  };
}

}  // namespace

std::string ListOf(std::span<const std::string> texts) {
  std::string list = "[";
  for (const std::string& text : texts) {
    if (list.size() > 1) list += ',';
    expr::AppendJsonString(text, list);
  }
  return list + "]";
}

void Batch::Add(Arguments row) {
  width_ = row.size();
  for (const Argument& argument : row) values_.push_back(argument.value);
}

void Batch::AddCells(std::span<const io::SqlValue> row) {
  width_ = row.size();
  values_.insert(values_.end(), row.begin(), row.end());
}

std::optional<int64_t> Row::MaybeInt() {
  const int64_t* number = std::get_if<int64_t>(&cells_[next_++]);
  return number ? std::optional(*number) : std::nullopt;
}

int64_t Row::Int() { return MaybeInt().value_or(0); }

std::string_view Row::View() {
  const io::SqlValue& cell = cells_[next_++];
  if (const auto* blob = std::get_if<io::SqlBlob>(&cell)) return blob->bytes;
  const auto* text = std::get_if<std::string_view>(&cell);
  return text ? *text : std::string_view();
}

std::optional<Time> Row::MaybeInstant() {
  const std::optional<int64_t> micros = MaybeInt();
  return micros ? std::optional(absl::FromUnixMicros(*micros)) : std::nullopt;
}

std::optional<Duration> Row::MaybeDuration() {
  const std::optional<int64_t> micros = MaybeInt();
  return micros ? std::optional(absl::Microseconds(*micros)) : std::nullopt;
}

Status Database::Connect(bool create) {
  ASSIGN_OR_RETURN(connection_, backend_->Connect(create));
  return OkStatus();
}

StatusOr<io::SqlConnection*> Database::Connection() {
  // The caller may write.
  repeated_reads_.End();
  // Within a transaction a new connection would run the rest of it on its own.
  if (connection_->broken() && !in_transaction_) RETURN_IF_ERROR(Connect(/*create=*/false));
  return connection_.get();
}

int Database::wake_fd() { return connection_->broken() ? -1 : backend_->wake_fd(*connection_); }
bool Database::TakeWake() { return !connection_->broken() && backend_->TakeWake(*connection_); }

std::string Database::Expand(std::string_view statement) const {
  std::string text = WithStates(statement);
  if (text.find('@') != std::string::npos)
    absl::StrReplaceAll({{"@listed", dialect().listed}}, &text);
  return text;
}

StatusOr<int64_t> Database::Send(std::string_view statement, Arguments arguments,
                                 const io::SqlRowReader& read) {
  ASSIGN_OR_RETURN(io::SqlConnection * connection, Connection());
  return connection->Execute(Expand(statement), ValuesOf(arguments), read);
}

Status Database::SendAhead(std::string_view statement, std::span<const io::SqlValue> arguments,
                           size_t width, const Reply& reply) {
  ASSIGN_OR_RETURN(io::SqlConnection * connection, Connection());
  return connection->SendAhead(Expand(statement), arguments, width, reply);
}

Status Database::Await(const io::SqlReply& reply) {
  // The reply has any failure, unless its connection has been replaced.
  if (!reply.outcome) connection_->Await().IgnoreError();
  return reply.outcome ? *reply.outcome : absl::UnavailableError("the connection was lost");
}

StatusOr<Database::Reply> Database::SendQuery(std::string_view statement, Arguments arguments,
                                              std::function<void(Row&)> read) {
  Reply reply = std::make_shared<io::SqlReply>();
  reply->read_row = RowReader(std::move(read));
  RETURN_IF_ERROR(SendAhead(statement, ValuesOf(arguments), 0, reply));
  return reply;
}

StatusOr<int64_t> Database::Execute(std::string_view statement, Arguments arguments) {
  return Send(statement, arguments, [](const io::SqlRow&) { return OkStatus(); });
}

StatusOr<std::vector<int64_t>> Database::Execute(std::string_view statement, const Batch& batch) {
  if (batch.values_.empty()) return std::vector<int64_t>();
  ASSIGN_OR_RETURN(io::SqlConnection * connection, Connection());
  return connection->ExecuteMany(Expand(statement), batch.values_, batch.width_);
}

Status Database::Run(std::string_view statement, Arguments arguments) {
  if (!in_transaction_) return Execute(statement, arguments).status();
  return SendAhead(statement, ValuesOf(arguments), 0);
}

Status Database::Run(std::string_view statement, const Batch& batch) {
  if (!in_transaction_ || batch.values_.empty()) return Execute(statement, batch).status();
  return SendAhead(statement, batch.values_, batch.width_);
}

StatusOr<Later<std::vector<int64_t>>> Database::Post(std::string_view statement,
                                                     const Batch& batch) {
  using Counts = std::vector<int64_t>;
  if (batch.values_.empty()) return Later<Counts>([] { return Counts(); });
  const Reply reply = std::make_shared<io::SqlReply>();
  RETURN_IF_ERROR(SendAhead(statement, batch.values_, batch.width_, reply));
  return Later<Counts>([this, reply]() -> StatusOr<Counts> {
    RETURN_IF_ERROR(Await(*reply));
    return std::move(reply->changes);
  });
}

StatusOr<Later<std::vector<int64_t>>> Database::Post(const KeyedChange& change,
                                                     const Batch& batch) {
  std::span rest(batch.values_);
  absl::flat_hash_map<int64_t, size_t> places;
  if (dialect().has_arrays && is_writing() && FitInArrays(rest)) {
    for (size_t i = 0; i < rest.size(); i += batch.width_)
      places.try_emplace(std::get<int64_t>(rest[i]), places.size());
  }
  // A join would change a row only once, even if its key comes twice.
  if (places.size() < kRowsWorthAJoin || places.size() * batch.width_ != rest.size()) {
    return Post(
        fmt::format("{} WHERE {} = $1 AND ({})", change.action, change.key, change.condition),
        batch);
  }
  const std::string statement = ChangeFromArrays(change, rest, batch.width_);
  const auto counts = std::make_shared<std::vector<int64_t>>(places.size());
  const auto reply = std::make_shared<io::SqlReply>();
  reply->read_row = RowReader(
      [counts, places = std::move(places)](Row& row) { counts->at(places.at(row.Int())) = 1; });
  // A plan that was made for a small table might compare each row with each.
  RETURN_IF_ERROR(Run("SET LOCAL enable_nestloop = off"));
  while (!rest.empty()) {
    const std::vector<std::string> arrays = TakeArrays(rest, batch.width_);
    RETURN_IF_ERROR(
        SendAhead(statement, std::vector<io::SqlValue>(arrays.begin(), arrays.end()), 0, reply));
  }
  // Its outcome is that of all before it.
  const auto last = std::make_shared<io::SqlReply>();
  RETURN_IF_ERROR(SendAhead("SET LOCAL enable_nestloop TO DEFAULT", {}, 0, last));
  return Later<std::vector<int64_t>>([this, last, counts]() -> StatusOr<std::vector<int64_t>> {
    RETURN_IF_ERROR(Await(*last));
    return std::move(*counts);
  });
}

StatusOr<Later<int64_t>> Database::Insert(std::string_view target, const Batch& rows,
                                          std::string_view on_conflict) {
  if (rows.values_.empty()) return Later<int64_t>([] { return 0; });
  std::vector<Reply> replies;
  const auto send = [&](std::string_view source, std::span<const io::SqlValue> arguments,
                        size_t width) {
    const std::string statement =
        fmt::format("{} {} {}{}{}", dialect().insert_into, target, source,
                    on_conflict.empty() ? "" : " ON CONFLICT ", on_conflict);
    return connection_->SendAhead(statement, arguments, width,
                                  replies.emplace_back(std::make_shared<io::SqlReply>()));
  };
  RETURN_IF_ERROR(Enclose(dialect().begin_write, [&]() -> Status {
    std::span rest(rows.values_);
    if (dialect().has_arrays && rest.size() > rows.width_ && FitInArrays(rest)) {
      const std::string select = SelectFromArrays(target);
      while (!rest.empty()) {
        const std::vector<std::string> arrays = TakeArrays(rest, rows.width_);
        RETURN_IF_ERROR(send(select, std::vector<io::SqlValue>(arrays.begin(), arrays.end()), 0));
      }
    }
    const std::string row = "(" + Repeated("?", rows.width_) + ")";
    for (const size_t at_once : kRowsPerInsert) {
      const size_t width = at_once * rows.width_;
      const std::span part = rest.first(rest.size() / width * width);
      if (!part.empty()) RETURN_IF_ERROR(send("VALUES " + Repeated(row, at_once), part, width));
      rest = rest.subspan(part.size());
    }
    return OkStatus();
  }));
  return Later<int64_t>([this, replies = std::move(replies)]() -> StatusOr<int64_t> {
    int64_t changed = 0;
    for (const Reply& reply : replies) {
      RETURN_IF_ERROR(Await(*reply));
      changed = std::reduce(reply->changes.begin(), reply->changes.end(), changed);
    }
    return changed;
  });
}

Status Database::Query(std::string_view statement, Arguments arguments,
                       const std::function<void(Row&)>& read) {
  const io::SqlRowReader reader = RowReader(std::cref(read));
  if (repeated_reads_.has_begun() && statement.starts_with("SELECT") && !connection_->broken())
    return repeated_reads_.Read(*connection_, Expand(statement), ValuesOf(arguments), reader);
  return Send(statement, arguments, reader).status();
}

Status Database::RepeatingReads(const std::function<Status()>& body) {
  INVARIANT(!in_transaction_);
  ASSIGN_OR_RETURN(io::SqlConnection * connection, Connection());
  const auto fetch = [&] { return repeated_reads_.Fetch(*connection); };
  // SQLite would take its locks for each read. On PostgreSQL one round trip is one transaction.
  const bool is_local = backend_->round_trip() == absl::ZeroDuration();
  RETURN_IF_ERROR(is_local ? Enclose(dialect().begin_snapshot, fetch) : fetch());
  repeated_reads_.Begin();
  const absl::Cleanup end = [this] { repeated_reads_.End(); };
  return body();
}

Status Database::Enclose(const char* begin, const std::function<Status()>& body) {
  if (in_transaction_) return body();
  ASSIGN_OR_RETURN(io::SqlConnection * connection, Connection());
  // What was asked before would become part of the transaction.
  RETURN_IF_ERROR(connection->Await());
  in_transaction_ = true;
  is_writing_ = begin == dialect().begin_write;
  // Also after an exception, or every later transaction would be part of this one.
  const absl::Cleanup leave = [&] {
    connection->Await().IgnoreError();
    if (!connection->broken() && connection->in_transaction())
      Execute("ROLLBACK").status().IgnoreError();
    in_transaction_ = false;
    wake_after_commit_ = false;
  };
  for (const std::string_view statement : Split(begin, ';')) RETURN_IF_ERROR(Run(statement));
  RETURN_IF_ERROR(body());
  RETURN_IF_ERROR(backend_->CheckPlace());
  const Reply commit = std::make_shared<io::SqlReply>();
  RETURN_IF_ERROR(SendAhead("COMMIT", {}, 0, commit));
  // It shares the commit's round trip, and is skipped if that fails.
  if (wake_after_commit_) backend_->WakeServers(*connection);
  return Await(*commit);
}

Status Database::WriteUnlockingEarly(const std::function<Status()>& body) {
  if (in_transaction_ || !dialect().commit_unsynced) return Enclose(dialect().begin_write, body);
  return Enclose(dialect().begin_write, [&]() -> Status {
    RETURN_IF_ERROR(body());
    for (const std::string_view statement : Split(dialect().commit_unsynced, ';'))
      RETURN_IF_ERROR(Run(statement));
    // A commit syncs all of the log before it, but only if it has written something itself.
    return AskForNewIds("syncs", 1).status();
  });
}

StatusOr<int64_t> Database::NewIds(std::string_view counter, size_t count) {
  ASSIGN_OR_RETURN(const Later<int64_t> first, AskForNewIds(counter, count));
  return first();
}

StatusOr<Later<int64_t>> Database::AskForNewIds(std::string_view counter, size_t count) {
  INVARIANT(in_transaction_);
  if (count == 0) return Later<int64_t>([] { return 0; });
  return Ask<int64_t>(
      "INSERT INTO counters (name, value) VALUES ($1, $2) ON CONFLICT (name) "
      "DO UPDATE SET value = counters.value + $2 RETURNING value",
      {counter, count},
      [count](Row& row, int64_t& first) { first = row.Int() - static_cast<int64_t>(count) + 1; });
}

void Database::WakeServers() {
  if (in_transaction_) {
    wake_after_commit_ = true;
  } else if (!connection_->broken()) {
    backend_->WakeServers(*connection_);
  }
}

}  // namespace cronwright::store
