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
  settled_ += reports().size();
  if (settled_ < reports_.size()) return;
  reports_.clear();
  settled_ = 0;
}

}  // namespace cronwright::engine
