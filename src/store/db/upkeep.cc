#include "store/db/upkeep.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "store/db/database.h"

namespace cronwright::store {
namespace {

constexpr int64_t kPageSize = 4096;

Status RunScript(Store& store, const std::string& statements) {
  ASSIGN_OR_RETURN(io::SqlConnection * connection, store.db().Connection());
  return connection->ExecuteScript(statements);
}

StatusOr<int64_t> ReadPragma(Store& store, std::string_view name) {
  ASSIGN_OR_RETURN(const auto value,
                   store.db().Find(fmt::format("PRAGMA {}", name), {}, &Row::Int));
  return value.value_or(0);
}

}  // namespace

bool IsSqlite(Store& store) { return &store.db().dialect() == &kSqliteDialect; }

// Debian's SQLite would write zeros over every page that is freed, and it empties this connection's
// cache whenever the engine commits. PostgreSQL looks for a deadlock after a second, so a chore
// that waits for less is the one to give up.
Status SetUpForChores(Store& store) {
  return RunScript(store, IsSqlite(store) ? "PRAGMA secure_delete = FAST; PRAGMA cache_size = -512"
                                          : "SET lock_timeout = '300ms'");
}

bool HasOneWriter(Store& store) { return IsSqlite(store); }

std::string BytesOf(Store& store, std::string_view column) {
  return IsSqlite(store) ? fmt::format("LENGTH(CAST({} AS BLOB))", column)
                         : fmt::format("OCTET_LENGTH({})", column);
}

// SQLite keeps up to a quarter of a page beside the key, and takes whole pages for the rest.
int64_t RoomForChunk(Store& store, int64_t bytes) {
  constexpr int64_t kKey = 24;
  constexpr int64_t kInline = 990;
  constexpr int64_t kUsable = kPageSize - 4;
  if (!IsSqlite(store) || bytes <= kInline) return kKey + bytes + bytes / 8;
  return kInline * 2 / 3 + (bytes - kInline + kUsable - 1) / kUsable * kPageSize;
}

// With `= ANY`, PostgreSQL would parse and go through the whole list for each row that it filters.
std::string AmongIds(Store& store, std::string_view placeholder) {
  return IsSqlite(store)
             ? fmt::format("IN (SELECT value FROM json_each('[' || {} || ']'))", placeholder)
             : fmt::format("IN (SELECT unnest(CAST(string_to_array({}, ',') AS BIGINT[])))",
                           placeholder);
}

std::string IdList(std::span<const int64_t> ids) { return fmt::format("{}", fmt::join(ids, ",")); }

// PostgreSQL makes this array once, and takes it for a short one.
std::string AtIds(Store& store, std::string_view placeholder) {
  return IsSqlite(store)
             ? AmongIds(store, placeholder)
             : fmt::format("= ANY (ARRAY(SELECT CAST(unnest(string_to_array({}, ',')) AS BIGINT)))",
                           placeholder);
}

// SQLite reads every large chunk that it compares a key with, so a row of ids is read in one go.
std::string LogsOfRuns(Store& store, std::span<const int64_t> ids, std::string_view placeholder) {
  const bool is_dense = ids.back() - ids.front() < 16 * std::ssize(ids);
  return (is_dense && IsSqlite(store) ? "run_id + 0 " : "run_id ") + AtIds(store, placeholder);
}

std::string RangesOf(std::span<const int64_t> ids) {
  std::vector<std::string> ranges;
  for (auto first = ids.begin(); first != ids.end();) {
    const auto last = std::min(
        std::adjacent_find(first, ids.end(), [](int64_t a, int64_t b) { return a + 1 != b; }),
        ids.end() - 1);
    ranges.push_back(fmt::format("({}, {})", *first, *last));
    first = last + 1;
  }
  return fmt::format("(VALUES {}) AS t", fmt::join(ranges, ", "));
}

// PostgreSQL's own vacuum reuses the room. In SQLite a little is left for the writes to come.
StatusOr<bool> HasRoomToGiveBack(Store& store) {
  constexpr int64_t kIncremental = 2;
  constexpr int64_t kSparePages = 256;
  if (!IsSqlite(store)) return false;
  ASSIGN_OR_RETURN(const int64_t mode, ReadPragma(store, "auto_vacuum"));
  ASSIGN_OR_RETURN(const int64_t unused, ReadPragma(store, "freelist_count"));
  ASSIGN_OR_RETURN(const int64_t all, ReadPragma(store, "page_count"));
  return mode == kIncremental && unused > kSparePages + all / 12;
}

StatusOr<bool> GiveRoomBack(Store& store, Duration limit) {
  // The commit has to write each page that was moved.
  constexpr int kMostSteps = 32;
  int64_t unused = 0;
  RETURN_IF_ERROR(store.Transaction([&]() -> Status {
    const Time began = store.Now();
    int steps = 0;
    do {
      RETURN_IF_ERROR(RunScript(store, "PRAGMA incremental_vacuum(32)"));
      ASSIGN_OR_RETURN(unused, ReadPragma(store, "freelist_count"));
    } while (unused > 0 && ++steps < kMostSteps && absl::AbsDuration(store.Now() - began) < limit);
    return OkStatus();
  }));
  // The file shrinks only at a checkpoint. This kind holds up no writer.
  RETURN_IF_ERROR(RunScript(store, "PRAGMA wal_checkpoint(PASSIVE)"));
  return unused > 0;
}

}  // namespace cronwright::store
