#include "engine/local_runs.h"

#include "base/invariant.h"

namespace cronwright::engine {

void LocalRuns::Add(const Record& running) {
  const bool is_new =
      runs_.emplace(running.id, Started{*running.started_at, running.initiator}).second;
  INVARIANT(is_new);
}

std::vector<RunId> LocalRuns::ids() const {
  std::vector<RunId> ids;
  ids.reserve(runs_.size());
  for (const auto& [id, started] : runs_) ids.push_back(id);
  return ids;
}

void LocalRuns::Receive(Report report) {
  INVARIANT(contains(report.id));
  if (reports_.empty() || reports_.back().size() == kReportsPerCommit) reports_.emplace_back();
  reports_.back().push_back(std::move(report));
}

Record LocalRuns::EndOf(const Report& report, ReplicaId replica) const {
  const Started& started = runs_.at(report.id);
  const Outcome& outcome = *report.outcome;
  Record record{.id = report.id,
                .status = RunStatus::kRunning,
                .replica = replica,
                .initiator = outcome.user.empty() ? started.initiator : outcome.user,
                .stored_status = RunStatus::kRunning};
  record.End(outcome.status, started.at + outcome.elapsed, outcome.reason.str());
  return record;
}

void LocalRuns::Settle() {
  for (const Report& report : reports()) {
    if (report.is_last()) runs_.erase(report.id);
  }
  if (!reports_.empty()) reports_.pop_front();
}

}  // namespace cronwright::engine
