#pragma once

#include <string>

#include "base/time.h"
#include "model/orphan.h"
#include "model/policy.h"
#include "model/project_state.h"

namespace cronwright::scheduler {

inline constexpr char kRemovedReason[] = "the schedule was removed before a server could run it";
inline constexpr char kFlowRemovedReason[] = "the flow was removed";
inline constexpr char kSetBackReason[] = "the clock was set back to before its tick";
inline constexpr char kEarlierTickWaits[] = "an earlier tick of the schedule was still waiting";
inline constexpr char kCopiedReason[] =
    "this store was copied from one in use, whose server may have run it";

/// How `waiting_for` begins of a run that no replica has the labels for.
inline constexpr char kReplicaWaitStart[] = "a replica with ";
inline bool WaitsForReplica(const Record& record) {
  return record.waiting_for.str().starts_with(kReplicaWaitStart);
}

/// "it waited for a replica with role=db, outside the 1h catch-up window".
std::string UnplacedReason(std::string_view waited_for, const CatchUp& catch_up,
                           bool inside_window);

/// "its server was overloaded and over a minute behind, and catch-up is off".
std::string OverloadedReason(const CatchUp& catch_up, bool inside_window);

std::string OrphanedReason(const Orphan& orphan);

/// `03:00`, with seconds if it has them and with its date unless that is the date of `near`.
std::string ClockTime(Time time, Time near, absl::TimeZone zone);

/// The same with its zone: `03:00 CET`.
std::string ZonedClockTime(Time time, Time near, absl::TimeZone zone);

/// "no server from 01:12 CET to 10:14 CET, outside the 1h catch-up window".
std::string MissedReason(Span downtime, absl::TimeZone zone, const CatchUp& catch_up,
                         bool inside_window);

}  // namespace cronwright::scheduler
