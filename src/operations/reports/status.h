#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/project_state.h"
#include "operations/session.h"
#include "store/cluster/replicas.h"
#include "store/projects/projects.h"
#include "store/runs/history.h"
#include "store/schedules/schedules.h"

namespace cronwright::operations {

struct Problem {
  /// no-server, stalled, rejected, error, clock-corrected, broken-chain, no-secret, or a
  /// FlowProblem's.
  std::string cause;
  std::string project;
  /// Empty for a problem of a whole project.
  std::string flow;
  std::string message;
  /// The run to look at, or zero.
  RunId run = 0;
  /// That run's source; the next four are as in FlowProblem.
  std::string source;
  std::optional<Time> since;
  std::optional<Time> first_tick;
  std::optional<Time> last_tick;
  int64_t count = 1;
  /// Of the times in `message`.
  absl::TimeZone zone;
};

struct FlowStatus {
  StoredFlow flow;
  std::vector<schedule::Timetable> timetables;
  std::optional<Time> next_tick;
  std::optional<Pause> pause;
  int64_t running = 0;
  int64_t queued = 0;
  /// What one of its open runs waits for, if any does.
  std::string waiting_for;
  /// Unset if it has no added schedules. With `has_more_added`, the counts are lower bounds.
  std::optional<store::ScheduleCounts> added;
  bool has_more_added = false;
  bool has_webhook = false;

  void Add(const schedule::Timetable& timetable, Time now);
  void Add(const store::OpenCount& open);

  absl::TimeZone zone() const {
    return timetables.empty() ? absl::UTCTimeZone() : timetables.front().zone();
  }
};

/// Fills in `added`, with a bounded read of the store however many there are.
Status CountAddedSchedules(store::Store& database, std::span<FlowStatus* const> flows);
/// Sets `has_webhook` on those that take deliveries.
Status MarkWebhooks(store::Store& database, std::span<FlowStatus* const> flows);

struct Overview {
  Time now;
  /// Those that are up.
  std::vector<store::Replica> replicas;
  /// Those that are deployed, as are the flows.
  std::vector<store::StoredProject> projects;
  std::vector<FlowStatus> flows;
  /// Those of whole projects come first.
  std::vector<Problem> problems;

  bool ok() const { return problems.empty() && !replicas.empty(); }
};

/// The state of all that the actor may see. It reads no history but the failures that it cites.
StatusOr<Overview> GetOverview(const Session& session);

}  // namespace cronwright::operations
