#include "store/history.h"

#include <algorithm>
#include <limits>

#include "store/records.h"

namespace cronwright::store {
namespace {

// As in the index runs_by_flow.
constexpr RunId kBucketSize = 32768;
constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

std::string Select(std::string_view condition) {
  return fmt::format(
      "SELECT {}, f.project, f.name, (SELECT key FROM entries WHERE id = r.entry_id), "
      "(SELECT name FROM replicas WHERE id = r.replica) FROM runs r CROSS JOIN flows f "
      "WHERE f.id = r.flow_id AND {}",
      kRecordColumns, condition);
}

NamedRecord ReadNamed(Row& row) {
  return {ReadRecord(row), row.Text(), row.Text(), row.Text(), row.Text()};
}

// No older record can cover an instant from `since` on.
StatusOr<RunId> FirstIdSince(Database& database, Time since) {
  ASSIGN_OR_RETURN(const auto first,
                   database.Find("SELECT MIN(id) FROM (SELECT MIN(id + 0) AS id FROM runs WHERE "
                                 "scheduled_at >= $1 UNION ALL SELECT MIN(id + 0) FROM runs WHERE "
                                 "last_scheduled_at >= $1) AS firsts",
                                 {since}, &Row::Int));
  return first.value_or(0) == 0 ? kNoLimit : *first;
}

// Takes the id to stay below, the first instant, the project, the limit, the first id and the flow.
std::string PageStatement(const RunFilter& filter) {
  std::string condition =
      "r.id < $1 AND COALESCE(r.last_scheduled_at, r.scheduled_at) >= $2 "
      "AND ($3 = '' OR f.project = $3)";
  if (filter.status) {
    // Each `+ 0` and each condition that seems needless steers the planner to the right index.
    const bool indexed = *filter.status != RunStatus::kSucceeded && filter.flow == 0;
    condition += fmt::format(" AND r.status{} = {}{}", indexed ? "" : " + 0",
                             static_cast<int>(*filter.status), indexed ? " AND r.status <> 2" : "");
  }
  condition += filter.flow != 0 ? " AND r.id >= $5 AND r.id / 32768 = $5 / 32768 AND r.flow_id = $6"
                                : " AND r.id >= $5 AND r.flow_id <> $6";
  return Select(condition + " ORDER BY r.id DESC LIMIT $4");
}

}  // namespace

// Goes through the table a bucket of ids at a time, since a flow's index is per bucket.
Status VisitRuns(Database& database, const RunFilter& filter,
                 const std::function<void(NamedRecord)>& visit) {
  const std::string statement = PageStatement(filter);
  int64_t left = filter.limit > 0 ? filter.limit : kNoLimit;
  RunId below = filter.before > 0 ? filter.before : kNoLimit;
  RunId first = filter.after + 1;
  for (int buckets = 0; left > 0; ++buckets) {
    // A flow's own records are few enough to go through them all.
    if (buckets == 2 && filter.since && filter.flow == 0) {
      ASSIGN_OR_RETURN(const RunId first_since, FirstIdSince(database, *filter.since));
      first = std::max(first, first_since);
    }
    ASSIGN_OR_RETURN(const auto newest,
                     database.Find("SELECT MAX(id) FROM runs WHERE id < $1", {below}, &Row::Int));
    if (newest.value_or(0) < first) break;
    const RunId from = std::max(first, *newest / kBucketSize * kBucketSize);
    RETURN_IF_ERROR(database.Query(statement,
                                   {below, filter.since.value_or(absl::InfinitePast()),
                                    filter.project, left, from, filter.flow},
                                   [&](Row& row) {
                                     --left;
                                     visit(ReadNamed(row));
                                   }));
    below = from;
  }
  return OkStatus();
}

StatusOr<std::vector<NamedRecord>> ListRuns(Database& database, const RunFilter& filter) {
  std::vector<NamedRecord> records;
  RETURN_IF_ERROR(VisitRuns(database, filter,
                            [&](NamedRecord record) { records.push_back(std::move(record)); }));
  return records;
}

StatusOr<std::optional<NamedRecord>> FindRun(Database& database, RunId id) {
  return database.Find(Select("r.id = $1"), {id}, ReadNamed);
}

StatusOr<std::vector<NamedRecord>> ListRunsIn(Database& database, FlowId flow, Span span) {
  std::vector<NamedRecord> records;
  const auto keep = [&](NamedRecord record) {
    if (record.scheduled_at <= span.until) records.push_back(std::move(record));
  };
  if (span.until - span.from > absl::Minutes(1)) {
    RETURN_IF_ERROR(
        VisitRuns(database, {.flow = flow, .since = span.from + absl::Microseconds(1)}, keep));
  } else {
    for (const char* condition :
         {"r.scheduled_at > $2 AND r.scheduled_at <= $3 AND r.flow_id + 0 = $1",
          "r.flow_id = $1 AND r.last_scheduled_at > $2 AND r.scheduled_at + 0 <= $2 AND $2 < $3"}) {
      RETURN_IF_ERROR(database.Query(Select(condition), {flow, span.from, span.until},
                                     [&](Row& row) { keep(ReadNamed(row)); }));
    }
  }
  std::ranges::sort(records, {}, [](const Record& r) { return std::pair(r.scheduled_at, r.id); });
  return records;
}

StatusOr<std::vector<OpenCount>> CountOpenRuns(Database& database) {
  return database.List(
      "SELECT flow_id, status, COUNT(*) FROM runs WHERE status IN (0, 1) AND status <> 2 "
      "GROUP BY status, flow_id",
      {},
      [](Row& row) { return OpenCount{row.Int(), static_cast<RunStatus>(row.Int()), row.Int()}; });
}

StatusOr<std::map<RunStatus, int64_t>> CountBackfills(Database& database, FlowId flow, RunId first,
                                                      RunId last) {
  std::map<RunStatus, int64_t> counts;
  RETURN_IF_ERROR(database.Query(
      "SELECT status, COUNT(*) FROM runs r WHERE id >= $1 AND (id <= $2 OR try_number > 1) "
      "AND flow_id = $3 AND kind = $4 AND NOT EXISTS (SELECT 1 FROM runs WHERE scheduled_at = "
      "r.scheduled_at AND entry_id = r.entry_id AND attempt > r.attempt AND try_number > 1) GROUP "
      "BY status",
      {first, last, flow, RunKind::kBackfill}, [&](Row& row) {
        const auto status = static_cast<RunStatus>(row.Int());
        counts[status] = row.Int();
      }));
  return counts;
}

StatusOr<bool> AwaitsLeader(Database& database, const NamedRecord& record) {
  ASSIGN_OR_RETURN(const auto notice,
                   database.Find("SELECT 1 FROM notices WHERE project = $1 AND run_id = $2 LIMIT 1",
                                 {record.project, record.id}, &Row::Int));
  return notice.has_value();
}

StatusOr<LogPage> ReadLog(Database& database, RunId id, int from_sequence) {
  LogPage page{.next_sequence = from_sequence};
  std::string chunks;
  RETURN_IF_ERROR(database.Query(
      "SELECT sequence, chunk FROM logs WHERE run_id = $1 AND sequence >= $2 ORDER BY sequence",
      {id, from_sequence}, [&](Row& row) {
        page.next_sequence = row.SmallInt() + 1;
        chunks += row.View();
      }));
  ASSIGN_OR_RETURN(page.entries, DecodeLog(chunks));
  return page;
}

}  // namespace cronwright::store
