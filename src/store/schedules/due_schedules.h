#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/added_schedule.h"
#include "store/store.h"

// What leaders read and write of added schedules. None of it reads those that are not due, and each
// call takes as many round trips for many projects as for one.
namespace cronwright::store {

/// What has changed in each project since that revision of its schedules. Zero asks for all.
StatusOr<std::vector<ScheduleNews>> ReadScheduleNews(
    Store& store, std::span<const std::pair<std::string, int64_t>> seen);

/// These two answer in the order of the questions.
StatusOr<std::vector<DuePage>> ReadDueSchedules(Store& store,
                                                std::span<const DueQuestion> questions, Time now);
StatusOr<std::vector<FailingSchedules>> ReadFailingSchedules(Store& store,
                                                             std::span<const FlowId> flows);

/// How many ReadDueSchedules would give. It counts no further than `most` in any lane.
StatusOr<size_t> CountDueSchedules(Store& store, std::span<const DueQuestion> questions, Time now,
                                   size_t most);

struct ScheduleSubmission {
  const std::string& project;
  const ProjectChanges& changes;
  /// Gets the positions of the records that are withdrawn.
  std::vector<size_t>& refused;
  /// The positions of the new records that try a schedule's tick again, with nobody asking.
  std::vector<size_t> retries;
};

/// Part of Commit, after the records. Where a schedule has been changed since it was read, its mark
/// stays and its new records are withdrawn. So is the retry of one that has been removed.
Status WriteScheduleChanges(Store& store, std::span<const ScheduleSubmission> submissions);

}  // namespace cronwright::store
