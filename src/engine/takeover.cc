#include "engine/takeover.h"

#include <algorithm>
#include <map>
#include <set>

#include "store/cluster/clock_correction.h"
#include "store/retention/copy.h"
#include "store/runs/commit.h"
#include "store/runs/history.h"
#include "store/runs/orphans.h"

namespace cronwright::engine {
namespace {

// What all projects of one takeover go by.
struct Circumstances {
  const store::Replica* self;
  std::vector<store::Replica> replicas;
  std::vector<Orphan> orphans;
  std::optional<store::LiveCopy> copy;
  Time now;
};

// Their retries will be cancelled, and the alerts are to tell what failed. Usually there are none.
StatusOr<std::vector<Record>> ReadFailedTries(store::Store& store, const ProjectState& state) {
  std::multimap<FlowId, const Record*> retries;
  for (const Record& record : state.open) {
    if (record.status == RunStatus::kQueued && record.try_number > 1 && !record.is_added())
      retries.emplace(record.flow_id, &record);
  }
  std::vector<Record> failed;
  if (retries.empty()) return failed;
  std::set<SourceId> sources = {0};
  for (const SourcePlace& source : state.sources) sources.insert(source.id);
  std::set<store::FlowInstant> instants;
  for (const StoredFlow& flow : state.flows) {
    for (auto [one, end] = retries.equal_range(flow.id); one != end; ++one) {
      if (!flow.deployed || !sources.contains(one->second->source_id))
        instants.emplace(flow.id, one->second->scheduled_at);
    }
  }
  ASSIGN_OR_RETURN(const auto records,
                   store::ListRunsAt(store, std::vector(instants.begin(), instants.end())));
  std::ranges::copy_if(records, std::back_inserter(failed),
                       [](const Record& record) { return !IsOpen(record.status); });
  return failed;
}

SchedulerPtr MakeScheduler(const Succession& succession, ProjectState state,
                           std::vector<Record> failed_tries, const Circumstances& circumstances) {
  const auto& [self, replicas, orphans, copy, now] = circumstances;
  if (succession.timetables) succession.timetables->Set(state.periods);
  scheduler::Takeover takeover{.now = now,
                               .serving_since = self ? self->since : absl::InfiniteFuture(),
                               .is_new_leader = succession.is_new_leader,
                               .orphans = orphans,
                               .placement = succession.placement,
                               .failed_tries = std::move(failed_tries)};
  for (const store::Replica& replica : replicas) {
    if (self && replica.id != self->id && replica.responsive &&
        replica.Serves(succession.fence.project)) {
      takeover.serving_since = std::min(takeover.serving_since, replica.since);
    }
  }
  if (copy && state.accounted_through <= copy->accounted_through) {
    takeover.last_copied_run = copy->last_run;
  }
  return std::make_unique<scheduler::Scheduler>(succession.project, std::move(state), takeover);
}

}  // namespace

StatusOr<std::vector<StatusOr<SchedulerPtr>>> TakeOver(store::Store& store,
                                                       std::span<const Succession> successions,
                                                       const store::Replica* self) {
  std::vector<store::Fence> fences;
  for (const Succession& one : successions) fences.push_back(one.fence);
  const Time began = store.Now();
  ASSIGN_OR_RETURN(const auto ahead, store::RewindIfAhead(store, fences, began));
  for (size_t i = 0; i < ahead.size(); ++i) {
    const auto& tell = successions[i].on_clock_corrected;
    if (ahead[i] > absl::ZeroDuration() && tell) tell(ahead[i]);
  }
  ASSIGN_OR_RETURN(std::vector<StatusOr<ProjectState>> states, store::LoadStates(store, fences));
  std::vector<std::vector<Record>> failed_tries(states.size());
  for (size_t i = 0; i < states.size(); ++i) {
    if (!states[i].ok()) continue;
    ASSIGN_OR_RETURN(failed_tries[i], ReadFailedTries(store, *states[i]));
  }

  Circumstances circumstances{.self = self};
  ASSIGN_OR_RETURN(circumstances.orphans, store::ListOrphans(store));
  ASSIGN_OR_RETURN(circumstances.replicas, store::ListReplicas(store));
  ASSIGN_OR_RETURN(circumstances.copy, store::FindLiveCopy(store));
  circumstances.now = store.Now();
  // A scheduler notices only a correction of the clock that comes after it was made.
  if (IsFarAhead(began, circumstances.now)) return TakeOver(store, successions, self);
  std::vector<StatusOr<SchedulerPtr>> schedulers;
  for (size_t i = 0; i < states.size(); ++i) {
    if (states[i].ok()) {
      schedulers.emplace_back(MakeScheduler(successions[i], *std::move(states[i]),
                                            std::move(failed_tries[i]), circumstances));
    } else {
      schedulers.emplace_back(states[i].status());
    }
  }
  return schedulers;
}

Status SettleUndeployed(store::Store& store, const std::string& project) {
  return store.Transaction([&]() -> Status {
    ASSIGN_OR_RETURN(const auto stored, store::LockProject(store, project));
    if (!stored || stored->deployed) return OkStatus();
    const store::Fence fence{project, stored->epoch};
    RETURN_IF_ERROR(store::ExpelDeadReplicas(store).status());
    const Succession succession{fence, std::make_shared<Project>()};
    ASSIGN_OR_RETURN(auto schedulers, TakeOver(store, {&succession, 1}, /*self=*/nullptr));
    ASSIGN_OR_RETURN(const SchedulerPtr scheduler, std::move(schedulers.front()));
    const scheduler::Decisions decisions = scheduler->WindUp(store.Now());
    return store::Commit(store, {fence, decisions.changes}).status();
  });
}

}  // namespace cronwright::engine
