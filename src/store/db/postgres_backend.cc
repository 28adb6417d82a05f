#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <utility>

#include "store/db/backend.h"

namespace cronwright::store {
namespace {

constexpr Dialect kPostgresDialect = {
    // A plan that was made for a small table is kept until the next ANALYZE, and a backfill or a
    // flood of puts can add a million rows before that.
    .begin_write = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL enable_seqscan = off",
    .begin_snapshot =
        "BEGIN ISOLATION LEVEL REPEATABLE READ; "
        "SET LOCAL idle_in_transaction_session_timeout = 0",
    .before_migration =
        "SELECT pg_advisory_xact_lock(hashtext('cronwright')); "
        // IF NOT EXISTS would want the right to create schemas even if it is there.
        "DO $$ BEGIN IF to_regnamespace('cronwright') IS NULL THEN CREATE SCHEMA cronwright; "
        "END IF; END $$",
    .list_tables = "SELECT tablename::text FROM pg_tables WHERE schemaname = 'cronwright'",
    .clock = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint",
    .insert_into = "INSERT INTO",
    .integer_key = "BIGINT PRIMARY KEY",
    .blob = "BYTEA",
    .clustered = "",
    .skip_locked = "FOR UPDATE SKIP LOCKED",
    .bytewise = "COLLATE \"C\"",
    .for_each_row = "LATERAL (SELECT r.id FROM {} OFFSET 0) AS r",
    .listed = "= ANY(ARRAY(SELECT json_array_elements_text(CAST($1 AS JSON))))",
    .json_items = "json_array_elements(CAST($1 AS JSON))",
    .commit_unsynced = "SET LOCAL synchronous_commit = off; COMMIT AND CHAIN",
    .has_arrays = true,
};

// A replica that freezes inside a transaction must lose its locks before it loses its lease.
constexpr char kPostgresSetup[] =
    "SET search_path = cronwright; SET idle_in_transaction_session_timeout = '2500ms'; "
    "SET lock_timeout = '4s'; SET jit = off; "
    "SELECT set_config('synchronous_commit', 'on', false) "
    "WHERE current_setting('synchronous_commit') = 'off'";

// That timeout does not run in the middle of a batch, where the session counts as active.
constexpr char kEndStalledWrites[] =
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() "
    "AND state = 'active' AND wait_event = 'ClientRead' "
    "AND state_change < clock_timestamp() - interval '2500ms' AND pid IN "
    "(SELECT pid FROM pg_locks JOIN pg_class ON oid = relation "
    "WHERE relnamespace = 'cronwright'::regnamespace AND mode <> 'AccessShareLock')";

const io::PostgresOptions kTimeouts = {.connect_timeout = absl::Seconds(3),
                                       .reply_timeout = absl::Seconds(5)};

std::string WithoutCredentials(std::string url) {
  const size_t host = url.find("://") + 3;
  // A parameter may hold an `@` too, as in `?user=me@server&password=…`.
  const size_t query = url.find('?', url.find('/', host));
  if (url.find('=', query) < url.find('@', query)) url.resize(query);
  if (const size_t at = url.rfind('@'); at != std::string::npos) url.erase(host, at + 1 - host);
  return url.substr(0, url.find('?'));
}

// Of several hosts, libpq would take the first that answers, even a standby.
std::string AskingForPrimary(const std::string& url) {
  const bool has_several_hosts = url.find(',') != std::string::npos;
  if (!has_several_hosts || url.find("target_session_attrs=") != std::string::npos ||
      std::getenv("PGTARGETSESSIONATTRS") != nullptr) {
    return url;
  }
  const char* joint = url.find('?') == std::string::npos         ? "?"
                      : url.ends_with('?') || url.ends_with('&') ? ""
                                                                 : "&";
  return url + joint + "target_session_attrs=read-write";
}

// SQL_ASCII converts nothing, and so holds any text too.
Status RequireUnicode(io::SqlConnection& connection) {
  const auto check = [](const io::SqlRow& row) {
    const auto encoding = std::get<std::string_view>(row.cells[0]);
    if (encoding == "UTF8" || encoding == "SQL_ASCII") return OkStatus();
    return Failure(
        "its encoding is {}, which cannot hold all text; use a database made with `CREATE DATABASE "
        "cronwright ENCODING 'UTF8' TEMPLATE template0`, to which `cronwright store copy` moves a "
        "store",
        encoding);
  };
  return connection.Execute("SELECT current_setting('server_encoding')", {}, check).status();
}

class PostgresBackend : public Backend {
 public:
  explicit PostgresBackend(const std::string& url)
      : url_(AskingForPrimary(url)), name_(WithoutCredentials(url)) {}

  const std::string& name() const override { return name_; }
  const Dialect& dialect() const override { return kPostgresDialect; }
  std::optional<Lease> lease() const override { return Lease(); }

  StatusOr<std::unique_ptr<io::SqlConnection>> Connect(bool create) override {
    ASSIGN_OR_RETURN(auto connection, io::OpenPostgres(url_, kTimeouts));
    RETURN_IF_ERROR(connection->ExecuteScript(kPostgresSetup));
    // Other commands still read such a store, so that it can be copied.
    if (create) RETURN_IF_ERROR(RequireUnicode(*connection));
    RETURN_IF_ERROR(SetClock(*connection));
    if (listening_) RETURN_IF_ERROR(connection->ExecuteScript("LISTEN cronwright"));
    return connection;
  }

  Time Now() const override { return reading_ + absl::FromChrono(Steady::now() - read_at_); }

  // The reading counts from when its reply came, so this clock is behind the server's, if anything.
  Status SetClock(io::SqlConnection& connection) override {
    const Steady::time_point sent_at = Steady::now();
    return connection
        .Execute(fmt::format("SELECT {}", kPostgresDialect.clock), {},
                 [&](const io::SqlRow& row) {
                   reading_ = absl::FromUnixMicros(std::get<int64_t>(row.cells[0]));
                   read_at_ = Steady::now();
                   // The lesser of two, so that one slow reply does not count.
                   const Duration took = absl::FromChrono(read_at_ - sent_at);
                   round_trip_ = std::min(std::exchange(last_took_, took), took);
                   return OkStatus();
                 })
        .status();
  }

  Duration round_trip() const override { return round_trip_; }

  Status Listen(io::SqlConnection& connection, ReplicaId /*replica*/) override {
    listening_ = true;
    return connection.ExecuteScript("LISTEN cronwright");
  }

  int wake_fd(io::SqlConnection& connection) override { return connection.notification_fd(); }
  bool TakeWake(io::SqlConnection& connection) override { return connection.TakeNotifications(); }

  void WakeServers(io::SqlConnection& connection) override {
    connection.Execute("NOTIFY cronwright", {}, nullptr).status().IgnoreError();
  }

  void EndStalledWrites(io::SqlConnection& connection) override {
    connection.ExecuteScript(kEndStalledWrites).IgnoreError();
  }

 private:
  using Steady = std::chrono::steady_clock;

  std::string url_;
  std::string name_;
  bool listening_ = false;
  Duration round_trip_;
  Duration last_took_;
  Time reading_ = cronwright::Now();
  Steady::time_point read_at_ = Steady::now();
};

}  // namespace

bool IsPostgresAddress(std::string_view address) {
  return address.starts_with("postgres://") || address.starts_with("postgresql://");
}

std::unique_ptr<Backend> MakePostgresBackend(const std::string& url) {
  return std::make_unique<PostgresBackend>(url);
}

}  // namespace cronwright::store
