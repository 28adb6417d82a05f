#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/record.h"
#include "schedule/timetable.h"

namespace cronwright {

/// A clock that goes back by more than this has been corrected, and scheduling resumes from the
/// true time. After a smaller step it waits for the clock to return.
inline constexpr Duration kMaxClockStepBack = absl::Hours(1);

/// A flow's recent past, summed up so that `status` and alerts need not read its history.
struct FlowHealth {
  /// The latest tick that succeeded, and when a run last did.
  std::optional<Time> last_success_tick;
  std::optional<Time> last_success_at;
  RunId last_success_run = 0;
  RunId last_failure_run = 0;
  /// Runs in a row that failed for good, timed out or were interrupted.
  int failures = 0;
  /// Ticks that were missed and not yet backfilled, and when that was last found.
  int64_t missed = 0;
  std::optional<Time> missed_at;
  std::string missed_reason;
  /// Ticks skipped for want of room, since the flow last kept up.
  int64_t dropped = 0;
  /// An alert has gone out, and its recovery has not.
  bool alerted = false;

  /// Missed ticks are a problem until they are backfilled, or a day has passed and a run succeeded.
  bool ShowsMissed(Time now) const {
    return missed > 0 && (now - *missed_at < absl::Hours(24) || last_success_at < missed_at);
  }
};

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

  std::string full_name() const { return project + "/" + name; }

  std::optional<Time> overdue_at() const {
    if (!success_within || !deployed || !active) return std::nullopt;
    return std::max(health.last_success_at.value_or(deployed_at), deployed_at) + *success_within;
  }
};

/// The instants in (from, until].
struct Span {
  Time from;
  Time until = absl::InfiniteFuture();

  bool Contains(Time instant) const { return from < instant && instant <= until; }
  bool is_open() const { return until == absl::InfiniteFuture(); }
};

/// A time during which an entry was deployed with one timetable. Its ticks in that span are due.
struct Period {
  FlowId flow_id = 0;
  EntryId entry_id = 0;
  std::string key;
  schedule::Timetable timetable;
  Span span;
};

struct Pause {
  FlowId flow_id = 0;
  Span span;
  /// The whole reason that skipped ticks get.
  std::string reason;
};

/// Ticks of an entry that have a record.
struct Claim {
  EntryId entry_id = 0;
  Span span;
};

/// All that the scheduler needs to take up a project where the last one left it.
struct ProjectState {
  int64_t version = 0;
  /// Every due tick up to here is on record.
  Time accounted_through;
  std::vector<StoredFlow> flows;
  /// These three hold only what reaches past `accounted_through`.
  std::vector<Period> periods;
  std::vector<Pause> pauses;
  std::vector<Claim> claims;
  /// Queued and running records, oldest first.
  std::vector<Record> open;
};

/// What one commit changes about a project. All of it holds or none does.
struct ProjectChanges {
  /// A record with no id is new, and the store gives it one.
  std::vector<Record*> records;
  std::vector<const StoredFlow*> flows;
  Time accounted_through;
  /// A long time in which nobody served the project, or the clock skipped.
  std::optional<Span> outage;
};

}  // namespace cronwright
