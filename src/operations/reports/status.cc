#include "operations/reports/status.h"

#include <algorithm>
#include <set>

#include <absl/container/flat_hash_map.h>

#include "operations/reports/flow_problems.h"
#include "operations/reports/project_problems.h"
#include "operations/reports/setup_problems.h"
#include "store/projects/flow_settings.h"
#include "store/projects/flows.h"
#include "store/runs/history.h"

namespace cronwright::operations {
namespace {

class OverviewReader {
 public:
  explicit OverviewReader(const Session& session)
      : session_(session), database_(session.database) {}

  StatusOr<Overview> Read() {
    overview_.now = database_.Now();
    ASSIGN_OR_RETURN(overview_.replicas, store::ListReplicas(database_));
    std::erase_if(overview_.replicas, [](const store::Replica& one) { return !one.responsive; });
    ASSIGN_OR_RETURN(overview_.projects, store::ListProjects(database_));
    std::erase_if(overview_.projects, [this](const store::StoredProject& project) {
      return !project.deployed || !session_.actor.May(Role::kViewer, project.name);
    });
    ASSIGN_OR_RETURN(overview_.problems, ListProjectProblems(session_, overview_.projects));
    RETURN_IF_ERROR(AddFlows());
    RETURN_IF_ERROR(AddSchedules());
    std::vector<FlowStatus*> flows;
    flows.reserve(overview_.flows.size());
    for (FlowStatus& flow : overview_.flows) flows.push_back(&flow);
    RETURN_IF_ERROR(MarkWebhooks(database_, flows));
    if (std::ranges::any_of(overview_.projects, &store::StoredProject::schedule_revision)) {
      RETURN_IF_ERROR(CountAddedSchedules(database_, flows));
    }

    ASSIGN_OR_RETURN(const std::vector<store::OpenCount> counts, store::CountOpenRuns(database_));
    for (const store::OpenCount& open : counts) {
      if (FlowStatus* flow = Find(open.flow)) flow->Add(open);
    }
    for (const FlowStatus& flow : overview_.flows) {
      RETURN_IF_ERROR(AddFlowProblems(database_, flow, overview_.now, overview_.problems));
    }
    ASSIGN_OR_RETURN(std::vector<Problem> broken, ListSetupProblems(session_));
    std::ranges::move(broken, std::back_inserter(overview_.problems));
    std::erase_if(overview_.flows, [](const FlowStatus& one) { return IsBuiltIn(one.flow.name); });
    return std::move(overview_);
  }

 private:
  FlowStatus* Find(FlowId id) {
    const auto position = positions_.find(id);
    return position == positions_.end() ? nullptr : &overview_.flows[position->second];
  }

  // These two read all projects at once: no index leads from a project to its flows.
  Status AddFlows() {
    ASSIGN_OR_RETURN(std::vector<StoredFlow> flows, store::ListDeployedFlows(database_));
    overview_.flows.reserve(flows.size());
    for (StoredFlow& flow : flows) {
      if (!session_.actor.May(Role::kViewer, flow.project)) continue;
      positions_[flow.id] = overview_.flows.size();
      overview_.flows.push_back({.flow = std::move(flow)});
    }
    return OkStatus();
  }

  Status AddSchedules() {
    ASSIGN_OR_RETURN(const auto periods, store::ListOpenPeriods(database_));
    for (const Period& period : periods) {
      if (FlowStatus* flow = Find(period.flow_id)) flow->Add(period.timetable, overview_.now);
    }
    ASSIGN_OR_RETURN(const auto pauses, store::ListPausesInForce(database_, overview_.now));
    for (const Pause& pause : pauses) {
      if (FlowStatus* flow = Find(pause.flow_id)) flow->pause = pause;
    }
    return OkStatus();
  }

  const Session& session_;
  store::Store& database_;
  Overview overview_;
  absl::flat_hash_map<FlowId, size_t> positions_;
};

}  // namespace

void FlowStatus::Add(const schedule::Timetable& timetable, Time now) {
  timetables.push_back(timetable);
  const std::optional<Time> next = timetable.Next(now);
  if (next && (!next_tick || next < next_tick)) next_tick = next;
}

void FlowStatus::Add(const store::OpenCount& open) {
  (open.status == RunStatus::kRunning ? running : queued) = open.count;
  if (!open.waiting_for.empty()) waiting_for = open.waiting_for;
}

Status CountAddedSchedules(store::Store& database, std::span<FlowStatus* const> flows) {
  constexpr int64_t kCountedInAll = 100'000;
  constexpr int64_t kCountedAtLeast = 100;
  ASSIGN_OR_RETURN(const std::vector<FlowId> ids, store::ListFlowsWithSchedules(database, ""));
  std::vector<FlowStatus*> with_added;
  std::ranges::copy_if(flows, std::back_inserter(with_added), [&](const FlowStatus* one) {
    return std::ranges::binary_search(ids, one->flow.id);
  });
  for (FlowStatus* status : with_added) {
    const int64_t limit = std::max(kCountedAtLeast, kCountedInAll / std::ssize(with_added));
    ASSIGN_OR_RETURN(store::ScheduleCounts counts,
                     store::CountSchedules(database, status->flow.id, limit));
    status->has_more_added = counts.listed == limit;
    if (!status->flow.deployed || !status->flow.active) counts = {.listed = counts.listed};
    if (counts.first_due && (!status->next_tick || counts.first_due < status->next_tick))
      status->next_tick = counts.first_due;
    status->added = counts;
  }
  return OkStatus();
}

Status MarkWebhooks(store::Store& database, std::span<FlowStatus* const> flows) {
  ASSIGN_OR_RETURN(const auto hooks, store::ListActiveWebhooks(database));
  std::set<std::pair<std::string_view, std::string_view>> names;
  for (const store::NamedWebhook& hook : hooks) names.emplace(hook.project, hook.flow);
  for (FlowStatus* one : flows)
    one->has_webhook = names.contains({one->flow.project, one->flow.name});
  return OkStatus();
}

StatusOr<Overview> GetOverview(const Session& session) {
  StatusOr<Overview> overview;
  RETURN_IF_ERROR(session.database.Snapshot([&] {
    overview = OverviewReader(session).Read();
    return overview.status();
  }));
  return overview;
}

}  // namespace cronwright::operations
