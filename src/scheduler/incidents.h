#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "scheduler/added_failures.h"
#include "scheduler/announcer.h"
#include "scheduler/job.h"

namespace cronwright::scheduler {

/// Keeps each flow's health, and passes on to the announcer what may be worth an alert.
class Incidents {
 public:
  Incidents(const Project& project, Decisions& decisions)
      : decisions_(decisions), announcer_(project) {}

  Announcer& announcer() { return announcer_; }
  AddedFailures& added_failures() { return added_failures_; }
  const AddedFailures& added_failures() const { return added_failures_; }

  /// An attempt has ended, whether or not another follows.
  void Stopped(FlowState& flow, const Record& record);
  /// A run has ended and will not be tried again.
  void Ended(FlowState& flow, const Record& record);
  /// A run was cut off by a server that is gone.
  void Orphaned(FlowState& flow, const Record& record);
  /// With `alerts` false it is only a problem, as when another flow's alert has the cause.
  void Missed(FlowState& flow, const Record& stretch, Time now, bool alerts = true);
  /// Of an added schedule. One outage makes one problem and one alert, however long its ticks take
  /// to get their turn.
  void MissedAdded(FlowState& flow, const Record& stretch, Time outage_end, Time now);
  void Dropped(FlowState& flow, const Record& record);
  void Overdue(FlowState& flow, Time now);
  void Slow(FlowState& flow, const Record& record, std::string reason, Time now);
  /// No replica has the flow's labels, and so many runs wait. It is no alert until it is raised.
  const FlowProblem& Unplaced(FlowState& flow, std::string reason, int64_t waiting, Time now);
  void RaiseUnplaced(FlowState& flow, const Record& waiting, Time now);
  void Placed(FlowState& flow);
  void ClockCorrected(FlowState& flow, const std::string& reason, Time now);

  /// The alerts since the last call. Ticks that are missed after it are of another outage.
  std::vector<Announcer::Alert> TakeAlerts();

 private:
  void Succeeded(FlowState& flow, const Record& record);
  void AddToLatestOutage(FlowState& flow, const Record& stretch, Time now);
  size_t CountFailure(FlowState& flow, const Record& record);

  Decisions& decisions_;
  Announcer announcer_;
  AddedFailures added_failures_{decisions_, announcer_};
  absl::flat_hash_set<const FlowState*> in_outage_;
};

/// Whether and when the flow is overdue, as of `now`; a time after `now` may be too early.
std::optional<Time> OverdueAt(const FlowState& flow, Time now);

}  // namespace cronwright::scheduler
