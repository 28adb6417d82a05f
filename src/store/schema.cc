#include "store/schema.h"

#include <algorithm>
#include <array>

#include "base/digest.h"
#include "base/text.h"

namespace cronwright::store {
namespace {

// Instants are microseconds since the Unix epoch. A span is (since, until], with a null `until`
// while it lasts. docs/architecture.md explains the indexes of `runs`.
//
// Statements spell out the numbers of RunStatus, since SQLite uses a partial index only for a
// condition that repeats the index's own: hence `status = 1 AND status <> 2`. They are 0 queued,
// 1 running, 2 succeeded, 3 failed, 4 timed out, 5 cancelled, 6 interrupted, 7 skipped, 8 missed.
// A run's `replica` is 0 for none and -1 while it is on offer; a replica's `state` is 0 once gone.
constexpr char kFormat1[] = R"sql(
CREATE TABLE cronwright (name TEXT PRIMARY KEY, value TEXT NOT NULL) {clustered};
CREATE TABLE counters (name TEXT PRIMARY KEY, value BIGINT NOT NULL) {clustered};

CREATE TABLE projects (
  name TEXT PRIMARY KEY, path TEXT NOT NULL, version BIGINT NOT NULL, deployed BIGINT NOT NULL,
  max_size BIGINT NOT NULL, accounted_through BIGINT NOT NULL, leader BIGINT NOT NULL DEFAULT 0,
  epoch BIGINT NOT NULL DEFAULT 0, revision BIGINT NOT NULL DEFAULT 0,
  problem TEXT NOT NULL DEFAULT '', corrected_at BIGINT, corrected_by BIGINT) {clustered};
CREATE TABLE deployments (
  project TEXT, version BIGINT, deployed_at BIGINT NOT NULL, deployed_by TEXT NOT NULL,
  digest TEXT NOT NULL, path TEXT NOT NULL, directory TEXT NOT NULL, timezone TEXT NOT NULL,
  PRIMARY KEY (project, version));
CREATE TABLE deployed_files (
  project TEXT, version BIGINT, name TEXT, content {blob} NOT NULL,
  PRIMARY KEY (project, version, name));
CREATE TABLE outages (project TEXT NOT NULL, since BIGINT NOT NULL, until BIGINT NOT NULL);

CREATE TABLE flows (
  id {key}, project TEXT NOT NULL, name TEXT NOT NULL, deployed BIGINT NOT NULL,
  active BIGINT NOT NULL, deployed_at BIGINT NOT NULL, success_within BIGINT,
  retain_age BIGINT NOT NULL, retain_runs BIGINT NOT NULL, pruned_through BIGINT,
  UNIQUE (name, project));
CREATE INDEX flows_by_project ON flows (project, id);
CREATE TABLE health (
  flow_id {key}, last_success_tick BIGINT, last_success_at BIGINT, last_success_run BIGINT,
  last_failure_run BIGINT, failures BIGINT, missed BIGINT, missed_at BIGINT, missed_reason TEXT,
  dropped BIGINT, alerted BIGINT);
CREATE TABLE entries (id {key}, flow_id BIGINT NOT NULL, key TEXT NOT NULL);
CREATE INDEX entries_by_flow ON entries (flow_id);
CREATE TABLE periods (
  entry_id BIGINT NOT NULL, timetable TEXT NOT NULL, calendar TEXT NOT NULL,
  since BIGINT NOT NULL, until BIGINT);
CREATE INDEX periods_by_entry ON periods (entry_id);
CREATE TABLE calendars (digest TEXT PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE pauses (
  flow_id BIGINT NOT NULL, since BIGINT NOT NULL, until BIGINT, reason TEXT NOT NULL);
CREATE INDEX pauses_by_flow ON pauses (flow_id);

CREATE TABLE runs (
  id {key}, flow_id BIGINT NOT NULL, entry_id BIGINT, kind BIGINT NOT NULL,
  status BIGINT NOT NULL, attempt BIGINT NOT NULL, try_number BIGINT NOT NULL,
  first_attempt BIGINT NOT NULL, count BIGINT NOT NULL, scheduled_at BIGINT NOT NULL,
  last_scheduled_at BIGINT, ready_at BIGINT, started_at BIGINT, finished_at BIGINT,
  replica BIGINT NOT NULL, version BIGINT NOT NULL, reason TEXT NOT NULL, initiator TEXT NOT NULL,
  input TEXT NOT NULL);
CREATE UNIQUE INDEX runs_by_tick ON runs (scheduled_at, entry_id, attempt);
CREATE INDEX runs_by_flow ON runs ((id / 32768), flow_id, id);
CREATE INDEX runs_by_status ON runs (status, id) WHERE status <> 2;
CREATE INDEX runs_amiss ON runs ((id / 32768), flow_id, status, id) WHERE status > 2;
CREATE INDEX runs_stretches ON runs (flow_id, last_scheduled_at)
  WHERE last_scheduled_at IS NOT NULL;
CREATE INDEX runs_on_offer ON runs (id) WHERE replica = -1;
CREATE TABLE logs (
  run_id BIGINT, sequence BIGINT, chunk TEXT NOT NULL, PRIMARY KEY (run_id, sequence)) {clustered};
CREATE TABLE notices (
  project TEXT, run_id BIGINT, status BIGINT, PRIMARY KEY (project, run_id, status)) {clustered};
CREATE TABLE stops (run_id {key}, reason TEXT NOT NULL);
CREATE TABLE replicas (
  id {key}, name TEXT NOT NULL, state BIGINT NOT NULL, projects TEXT NOT NULL,
  since BIGINT NOT NULL, seen_at BIGINT NOT NULL, skew BIGINT NOT NULL);
CREATE INDEX replicas_alive ON replicas (id) WHERE state <> 0;

CREATE TABLE stored_values (
  project TEXT, store TEXT, key {blob}, json TEXT NOT NULL, updated_at BIGINT NOT NULL,
  expires_at BIGINT, PRIMARY KEY (project, store, key));
CREATE INDEX stored_values_by_expiry ON stored_values (expires_at) WHERE expires_at IS NOT NULL;
CREATE TABLE sign_ins (
  digest TEXT PRIMARY KEY, is_link BIGINT NOT NULL, owner TEXT NOT NULL, key_id TEXT NOT NULL,
  expires_at BIGINT NOT NULL) {clustered};
CREATE TABLE web_addresses (replica TEXT PRIMARY KEY, url TEXT NOT NULL) {clustered};
CREATE TABLE audit (
  id {key}, at BIGINT NOT NULL, actor TEXT NOT NULL, action TEXT NOT NULL, project TEXT NOT NULL,
  detail TEXT NOT NULL);

CREATE TABLE grants (
  user_name TEXT, project TEXT, role BIGINT NOT NULL, PRIMARY KEY (user_name, project)) {clustered};
CREATE TABLE api_keys (
  id TEXT PRIMARY KEY, user_name TEXT NOT NULL, digest TEXT NOT NULL, state BIGINT NOT NULL,
  created_at BIGINT NOT NULL, created_by TEXT NOT NULL) {clustered};
CREATE TABLE secrets (
  project TEXT, name TEXT, sealed {blob} NOT NULL, owner TEXT NOT NULL, updated_at BIGINT NOT NULL,
  updated_by TEXT NOT NULL, PRIMARY KEY (project, name));
CREATE TABLE private_stores (
  project TEXT, store TEXT, owner TEXT NOT NULL, PRIMARY KEY (project, store)) {clustered};
)sql";

// Each takes a store from the format before it. Those that were released never change.
constexpr std::array kMigrations = {kFormat1};

// Zero for a store that is still empty.
StatusOr<size_t> ReadFormat(Database& database) {
  ASSIGN_OR_RETURN(const std::vector<std::string> tables, ListTables(database));
  if (tables.empty()) return 0;
  if (std::ranges::count(tables, "cronwright") == 0) {
    return Failure("this is some other program's database");
  }
  ASSIGN_OR_RETURN(const std::optional<std::string> text, ReadFact(database, "format"));
  const int64_t format = ParseInt(text.value_or("")).value_or(0);
  if (format < 1) return Failure("its format version is missing");
  if (format > std::ssize(kMigrations)) {
    return Failure("it has format {}, from a newer Cronwright; this one reads up to format {}",
                   format, kMigrations.size());
  }
  return format;
}

Status Migrate(Database& database) {
  const Dialect& dialect = database.backend().dialect();
  ASSIGN_OR_RETURN(io::SqlConnection * connection, database.Connection());
  if (*dialect.before_migration) {
    RETURN_IF_ERROR(connection->ExecuteScript(dialect.before_migration));
  }
  ASSIGN_OR_RETURN(const size_t format, ReadFormat(database));
  for (size_t next = format; next < kMigrations.size(); ++next) {
    RETURN_IF_ERROR(connection->ExecuteScript(
        fmt::format(fmt::runtime(kMigrations[next]), fmt::arg("key", dialect.integer_key),
                    fmt::arg("blob", dialect.blob), fmt::arg("clustered", dialect.clustered))));
  }
  if (format == 0) RETURN_IF_ERROR(WriteFact(database, "id", RandomHex(kStoreIdSize / 2)));
  return WriteFact(database, "format", std::to_string(kMigrations.size()));
}

}  // namespace

StatusOr<std::string> PrepareSchema(Database& database, Database::Mode mode) {
  ASSIGN_OR_RETURN(const size_t format, ReadFormat(database));
  if (format == 0 && mode == Database::Mode::kExisting) return absl::NotFoundError("it is empty");
  if (format < kMigrations.size()) {
    RETURN_IF_ERROR(database.Transaction([&] { return Migrate(database); }));
  }
  ASSIGN_OR_RETURN(const std::optional<std::string> id, ReadFact(database, "id"));
  return id.value_or("");
}

StatusOr<std::vector<std::string>> ListTables(Database& database) {
  return database.List(database.backend().dialect().list_tables, {}, &Row::Text);
}

StatusOr<std::optional<std::string>> ReadFact(Database& database, std::string_view name) {
  return database.Find("SELECT value FROM cronwright WHERE name = $1", {name}, &Row::Text);
}

Status WriteFact(Database& database, std::string_view name, std::string_view value) {
  return database.Run(
      "INSERT INTO cronwright VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2",
      {name, value});
}

}  // namespace cronwright::store
