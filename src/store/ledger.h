#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/project_state.h"
#include "store/database.h"
#include "store/projects.h"

// How a project's leader takes it up and follows it. What it decides goes through commit.h.
namespace cronwright::store {

/// The right to claim a project's ticks, for as long as its epoch stays this one.
struct Fence {
  std::string project;
  int64_t epoch = 0;
};

inline Status FencedOff() { return absl::AbortedError("the project has a new leader or version"); }

/// Whether a call failed only because its fence no longer holds, or its view is out of date.
inline bool IsFencedOff(const Status& status) { return absl::IsAborted(status); }

/// Makes `replica` the leader, unless the project has changed hands or versions since `seen`.
StatusOr<Fence> Lead(Database& database, const StoredProject& seen, ReplicaId replica);

/// Also takes back the runs that are on offer, so that they are plainly queued.
StatusOr<ProjectState> LoadState(Database& database, const Fence& fence);

/// Word for the leader that someone else has queued, cancelled or finished a record.
struct Notice {
  /// The status that the record was given. It may have moved on since.
  RunStatus status;
  Record record;
};
StatusOr<std::vector<Notice>> ReadNotices(Database& database, std::string_view project);

/// Those for which ReadNotices would give any.
StatusOr<std::vector<std::string>> ProjectsWithNotices(Database& database);

/// If the project was served or changed by a clock that was far ahead of `now`, makes that its
/// present again, and gives by how much; otherwise zero. Ticks in the future that never ran lose
/// their records, and those that ran stay claimed.
StatusOr<Duration> RewindIfAhead(Database& database, const Fence& fence, Time now);

}  // namespace cronwright::store
