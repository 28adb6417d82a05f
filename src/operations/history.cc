#include "operations/history.h"

#include <algorithm>
#include <map>

#include "base/instants.h"
#include "operations/names.h"
#include "operations/times.h"
#include "store/flows.h"
#include "store/survey.h"

namespace cronwright::operations {
namespace {

constexpr size_t kFewFlows = 50;

StatusOr<store::RunFilter> FilterFor(const Session& session, const RunQuery& query) {
  store::RunFilter filter{.limit = query.limit};
  absl::TimeZone zone = absl::UTCTimeZone();
  if (!WholeProjectOf(query.flow).empty()) {
    ASSIGN_OR_RETURN(const auto project, ProjectNamed(session, WholeProjectOf(query.flow)));
    filter.project = project.name;
  } else if (!query.flow.empty()) {
    ASSIGN_OR_RETURN(const StoredFlow flow, FlowNamed(session, query.flow));
    filter.flow = flow.id;
    ASSIGN_OR_RETURN(zone, ZoneOf(session, flow.id));
  }
  if (!query.status.empty()) {
    ASSIGN_OR_RETURN(filter.status, ReadRunStatus(query.status));
  }
  if (!query.since.empty()) {
    ASSIGN_OR_RETURN(filter.since,
                     ReadTime(query.since, zone, session.database.Now(), Leaning::kPast));
  }
  if (!query.before.empty()) {
    const std::optional<RunId> before = ReadRunId(query.before, session.database.id());
    if (!before) return Unknown("run", query.before, {});
    filter.before = *before;
  }
  return filter;
}

// Goes on through the pages of `filter` until `wanted` of its records were `taken`.
Status VisitUntil(store::Database& database, store::RunFilter filter, int64_t wanted,
                  const std::function<bool(store::NamedRecord&)>& taken) {
  int64_t found = 0;
  for (int64_t page_size = wanted;; page_size = std::min<int64_t>(page_size * 4, 10'000)) {
    filter.limit = page_size;
    int64_t seen = 0;
    RETURN_IF_ERROR(store::VisitRuns(database, filter, [&](store::NamedRecord record) {
      ++seen;
      filter.before = record.id;
      if (wanted == 0 || found < wanted) found += taken(record) ? 1 : 0;
    }));
    if (found >= wanted || seen < page_size) return OkStatus();
  }
}

// The flows that the filter's project or the actor's roles leave, if those are few.
StatusOr<std::optional<std::vector<FlowId>>> FewFlows(const Session& session,
                                                      const store::RunFilter& filter) {
  std::vector<std::string> projects;
  if (!filter.project.empty()) {
    projects.push_back(filter.project);
  } else if (filter.flow != 0 || session.actor.May(Role::kViewer, kAllProjects)) {
    return std::nullopt;
  } else {
    for (const auto& [project, role] : session.actor.roles) projects.push_back(project);
  }
  std::vector<FlowId> flows;
  for (const std::string& project : projects) {
    ASSIGN_OR_RETURN(const auto ids, store::ListFlowIds(session.database, project, kFewFlows + 1));
    flows.insert(flows.end(), ids.begin(), ids.end());
    if (flows.size() > kFewFlows) return std::nullopt;
  }
  return flows;
}

// Spares a small project the search through the records of large ones. The filter has a limit.
Status VisitFlowByFlow(store::Database& database, store::RunFilter filter,
                       const std::vector<FlowId>& flows,
                       const std::function<void(const store::NamedRecord&)>& visit) {
  std::map<RunId, store::NamedRecord, std::greater<>> newest;
  for (FlowId flow : flows) {
    filter.flow = flow;
    RETURN_IF_ERROR(store::VisitRuns(database, filter, [&](store::NamedRecord record) {
      const RunId id = record.id;
      newest.emplace(id, std::move(record));
      if (std::ssize(newest) > filter.limit) newest.erase(std::prev(newest.end()));
    }));
    if (std::ssize(newest) == filter.limit) filter.after = newest.rbegin()->first;
  }
  for (const auto& [id, record] : newest) visit(record);
  return OkStatus();
}

}  // namespace

Status VisitRuns(const Session& session, const RunQuery& query,
                 const std::function<void(const store::NamedRecord&)>& visit) {
  ASSIGN_OR_RETURN(const store::RunFilter filter, FilterFor(session, query));
  ASSIGN_OR_RETURN(const auto few, FewFlows(session, filter));
  if (few && filter.limit > 0) return VisitFlowByFlow(session.database, filter, *few, visit);
  return VisitUntil(session.database, filter, query.limit, [&](const store::NamedRecord& record) {
    if (!session.actor.May(Role::kViewer, record.project)) return false;
    visit(record);
    return true;
  });
}

StatusOr<std::vector<store::NamedRecord>> AttemptsOf(const Session& session,
                                                     const store::NamedRecord& record) {
  ASSIGN_OR_RETURN(std::vector<store::NamedRecord> records,
                   store::ListRunsIn(session.database, record.flow_id,
                                     {JustBefore(record.scheduled_at), record.scheduled_at}));
  std::erase_if(records, [&](const Record& other) {
    return other.entry_id != record.entry_id || other.chain() != record.chain();
  });
  if (records.empty()) records.push_back(record);
  std::ranges::sort(records, {}, &Record::attempt);
  return records;
}

StatusOr<std::optional<store::NamedRecord>> RunOrLatestOf(const Session& session,
                                                          std::string_view name) {
  const StatusOr<StoredFlow> flow = FlowNamed(session, name);
  if (IsUnknownName(flow.status()) &&
      name.find_first_not_of("0123456789abcdef") == std::string_view::npos) {
    return RunNamed(session, name);
  }
  RETURN_IF_ERROR(flow.status());
  std::optional<store::NamedRecord> latest;
  RETURN_IF_ERROR(
      VisitUntil(session.database, {.flow = flow->id}, 1, [&](store::NamedRecord& record) {
        if (record.started_at) latest = std::move(record);
        return latest.has_value();
      }));
  return latest;
}

}  // namespace cronwright::operations
