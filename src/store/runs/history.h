#pragma once

#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/project_state.h"
#include "model/record.h"
#include "store/runs/logs.h"
#include "store/store.h"

// Reading records and logs.
namespace cronwright::store {

/// A record with the names that its ids stand for. If it is running and has no server,
/// `waiting_for` says so.
struct NamedRecord : Record {
  std::string project;
  std::string flow;
  std::string entry;
  std::string source;
  std::string replica_name;
};

struct RunFilter {
  /// Zero or empty for all.
  FlowId flow = 0;
  std::vector<std::string> projects;
  std::optional<RunStatus> status;
  /// Only records that cover an instant from here on.
  std::optional<Time> since;
  /// And one up to here.
  std::optional<Time> until;
  /// Only records older than the one, and newer than the other.
  RunId before = 0;
  RunId after = 0;
  /// Zero for no limit.
  int64_t limit = 0;
  /// Only the records of this added schedule. They are found by an index of their own.
  EntryId schedule = 0;
  /// Only those of the source in the flow's file that has this name.
  std::string source;
};

/// Newest first. `visit` must not use the database.
Status VisitRuns(Store& store, const RunFilter& filter,
                 const std::function<void(NamedRecord)>& visit);
StatusOr<std::vector<NamedRecord>> ListRuns(Store& store, const RunFilter& filter);

StatusOr<std::optional<NamedRecord>> FindRun(Store& store, RunId id);

/// The newest record of each of these added schedules that has one.
StatusOr<std::vector<NamedRecord>> ListLatestRuns(Store& store, std::span<const EntryId> schedules);

/// Above every record's id.
inline constexpr RunId kNoRun = std::numeric_limits<RunId>::max();

/// No record with a lower id covers an instant from `since` on. It costs in step with those that
/// do.
StatusOr<RunId> FirstIdSince(Store& store, Time since);

/// The flow's records that cover an instant in `span`, stretches included, oldest first. It goes
/// through the flow's history from the id `first` on.
StatusOr<std::vector<NamedRecord>> ListRunsIn(Store& store, FlowId flow, Span span,
                                              RunId first = 1);

using FlowInstant = std::pair<FlowId, Time>;

/// The same for one instant of each of several flows, by index.
StatusOr<std::vector<NamedRecord>> ListRunsAt(Store& store, std::span<const FlowInstant> instants);

struct OpenCount {
  FlowId flow = 0;
  RunStatus status = RunStatus::kQueued;
  int64_t count = 0;
  /// Of one of them, if any waits.
  RareText waiting_for;
};
StatusOr<std::vector<OpenCount>> CountOpenRuns(Store& store);

/// Whether the project's leader has yet to hear of this record's latest change.
StatusOr<bool> AwaitsLeader(Store& store, const NamedRecord& record);

}  // namespace cronwright::store
