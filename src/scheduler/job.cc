#include "scheduler/job.h"

#include <tuple>
#include <utility>

#include "schedule/zone_history.h"

namespace cronwright::scheduler {
namespace {

auto TurnOf(const Job& job) {
  const bool background = job.is_background();
  return std::tuple(background, job.record.kind == RunKind::kBackfill,
                    background ? job.record.scheduled_at : Time(), job.arrival);
}

}  // namespace

bool ByTurn::operator()(const JobPtr& a, const JobPtr& b) const { return TurnOf(*a) < TurnOf(*b); }

const FlowPolicy& FlowState::policy() const {
  if (definition) return *definition->policy;
  return last_policy ? *last_policy : *FlowPolicy::Default();
}

const Pause* FlowState::PauseAt(Time time) const {
  for (const Pause& pause : pauses) {
    if (pause.span.Contains(time)) return &pause;
  }
  return nullptr;
}

absl::TimeZone FlowState::zone() const {
  if (inherited_zone) return *inherited_zone;
  if (!definition || definition->entries.empty()) return absl::UTCTimeZone();
  return CurrentZoneOf(definition->entries.front().timetable);
}

void Decisions::Change(const JobPtr& job) {
  if (job->flow->is_followed && job->record.is_deployed_tick() && !IsOpen(job->record.status) &&
      !job->record.started_at) {
    closed.push_back(job);
  }
  if (std::exchange(job->changed, true)) return;
  jobs.push_back(job);
  changes.records.push_back(&job->record);
}

void Decisions::Change(FlowState& flow) {
  if (!std::exchange(flow.changed, true)) changes.flows.push_back(&flow.stored);
}

void Decisions::Close(const JobPtr& job, RunStatus status, std::string reason) {
  job->record.Close(status, std::move(reason));
  Change(job);
}

}  // namespace cronwright::scheduler
