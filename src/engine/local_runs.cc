#include "engine/local_runs.h"

namespace cronwright::engine {

void LocalRuns::Add(const Record& running) {
  runs_[running.id] = {*running.started_at, running.initiator};
}

std::vector<RunId> LocalRuns::ids() const {
  std::vector<RunId> ids;
  ids.reserve(runs_.size());
  for (const auto& [id, started] : runs_) ids.push_back(id);
  return ids;
}

void LocalRuns::Receive(Report report) {
  if (reports_.empty() || reports_.back().size() == kReportsPerCommit) reports_.emplace_back();
  reports_.back().push_back(std::move(report));
}

Record LocalRuns::EndOf(const Report& report) const {
  const Started& started = runs_.at(report.id);
  const Outcome& outcome = *report.outcome;
  return {.id = report.id,
          .status = outcome.status,
          .finished_at = started.at + outcome.elapsed,
          .reason = outcome.reason,
          .initiator = outcome.user.empty() ? started.initiator : outcome.user};
}

void LocalRuns::Settle() {
  for (const Report& report : reports()) {
    if (report.outcome) runs_.erase(report.id);
  }
  if (!reports_.empty()) reports_.pop_front();
}

}  // namespace cronwright::engine
