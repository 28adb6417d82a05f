#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/flow_problem.h"
#include "model/policy.h"
#include "model/record.h"
#include "model/run_times.h"
#include "schedule/timetable.h"

// The one rule for whether a flow is well, for `status`, the page, metrics and alerts.
namespace cronwright {

/// A flow's recent past, summed up so that `status` and alerts need not read its history.
struct FlowHealth {
  using Cause = FlowProblem::Cause;

  /// The latest tick that succeeded, and when a run last did. A late attempt at an old tick counts
  /// as if it had run on time.
  std::optional<Time> last_success_tick;
  std::optional<Time> last_success_ended_at;
  RunId last_success_run = 0;
  RunId last_failure_run = 0;
  /// Oldest first, hidden ones too. ProblemsOf has those that show.
  std::vector<FlowProblem> problems;
  /// The alert flows that have heard of an incident, and not of its recovery. Zero stands for all.
  std::vector<FlowId> alerted;
  RunTimes run_times;

  /// The first of that cause, or null.
  FlowProblem* Find(Cause cause);
  /// The sum of the counts of that cause.
  int64_t CountOf(Cause cause) const;
  /// Whether one of `problems` is to be shown. Being overdue is not decided here.
  bool Shows(const FlowProblem& problem, Time now) const;
};

/// How long a flow that a reload has removed is waited for, since its file may be half saved.
inline constexpr Duration kRemovalGrace = absl::Minutes(1);

struct StoredFlow {
  FlowId id = 0;
  std::string project;
  std::string name;
  /// Whether the project's deployed version has it, and has it active.
  bool deployed = true;
  bool active = true;
  Time deployed_at;
  std::optional<Duration> success_within;
  /// Records up to here may be gone, and their ticks are never claimed again.
  std::optional<Time> pruned_through;
  FlowHealth health;
  Retention retention;
  /// As in Flow.
  int64_t fingerprint = 0;
  /// These three matter once it is removed: its FlowPolicy::Encode for the runs that are left, the
  /// end of its kRemovalGrace, and the flow that took its place.
  RareText last_policy;
  std::optional<Time> awaited_until;
  FlowId renamed_to = 0;

  std::string full_name() const { return project + "/" + name; }

  /// As if its schedules never rested.
  std::optional<Time> earliest_overdue_at() const {
    if (!success_within || !deployed || !active) return std::nullopt;
    return std::max(health.last_success_ended_at.value_or(deployed_at), deployed_at) +
           *success_within;
  }
  bool MayBeOverdue(Time now) const {
    return earliest_overdue_at().value_or(absl::InfiniteFuture()) <= now;
  }
};

/// When the flow is overdue unless it succeeds first, allowing for the rests of its schedules.
std::optional<Time> OverdueAt(const StoredFlow& flow,
                              std::span<const schedule::Timetable> timetables);

/// All that is wrong with a flow, less what was acknowledged. `timetables` matter only if
/// MayBeOverdue.
std::vector<FlowProblem> ProblemsOf(const StoredFlow& flow,
                                    std::span<const schedule::Timetable> timetables, Time now);

/// How long a run may take before it is slow. Infinite if it never is.
Duration SlowAfter(const FlowPolicy& policy, const FlowHealth& health);

}  // namespace cronwright
