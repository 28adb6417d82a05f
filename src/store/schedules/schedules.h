#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/added_schedule.h"
#include "store/store.h"

// Added schedules and timers, for those who manage them; the leader's side is in due_schedules.h.
//
// Each change is a transaction, or part of the one that is open. It first locks its projects, in
// the order of their names, so write the audit after it. It tells the leader itself.
namespace cronwright::store {

enum class PutOutcome {
  kCreated,
  kChanged,
  kUnchanged,
  /// A timer of that name and instant is on record already. Its record is `last_run`.
  kFired,
};

/// Schedules of one flow, to be put all or none.
struct SchedulePut {
  std::string project;
  FlowId flow = 0;
  /// Each becomes what the store now holds, so its `input` may be sealed. A change keeps a pause.
  std::vector<AddedSchedule> items;

  /// Why none was put: the flow is not deployed, a name comes twice, a timer is in the past, or the
  /// input cannot be sealed.
  Status status;
  /// For each item, if `status` is OK.
  std::vector<PutOutcome> outcomes;
};

/// Carries out any number of puts, in their order, with a few statements for each flow. If this
/// itself fails, all of them hold or none, and their items are not to be used again.
Status PutSchedules(Store& store, std::span<SchedulePut* const> puts);

/// These three return the schedule as it now is, or nothing if none of that name is listed. A
/// `reason` is the whole one that its waiting and skipped ticks get. Runs under way go on.
StatusOr<std::optional<AddedSchedule>> RemoveSchedule(Store& store, const StoredFlow& flow,
                                                      std::string_view name,
                                                      std::string_view reason);
StatusOr<std::optional<AddedSchedule>> PauseSchedule(Store& store, const StoredFlow& flow,
                                                     std::string_view name,
                                                     std::string_view reason);
StatusOr<std::optional<AddedSchedule>> ResumeSchedule(Store& store, const StoredFlow& flow,
                                                      std::string_view name);

/// Removes all of a flow's, and returns how many were listed.
StatusOr<int64_t> DropSchedules(Store& store, const StoredFlow& flow);

/// Part of each deploy and undeploy: the schedules of a flow that is not deployed and active lie
/// dormant.
Status NoteDormancy(Store& store, std::string_view project, Time now);

/// The latest version, even if it is removed or has fired: see `state`. Those stay for a day, and
/// for as long as they have records.
StatusOr<std::optional<AddedSchedule>> FindSchedule(Store& store, FlowId flow,
                                                    std::string_view name);

/// Up to `limit` of those that are listed, by name, from the first after `after`.
StatusOr<std::vector<AddedSchedule>> ListSchedules(Store& store, FlowId flow,
                                                   std::string_view after, int64_t limit);

/// The same for those whose latest tick has failed, in the order in which they were first added.
StatusOr<std::vector<AddedSchedule>> ListSchedulesThatFail(Store& store, FlowId flow,
                                                           std::string_view after, int64_t limit);

/// The flows that have any listed, deployed or not, by id; of all projects if `project` is empty.
StatusOr<std::vector<FlowId>> ListFlowsWithSchedules(Store& store, std::string_view project);

/// The flows of a project to which any has ever been added.
StatusOr<std::vector<FlowId>> ListFlowsEverWithSchedules(Store& store, std::string_view project);

struct ScheduleCounts {
  int64_t listed = 0;
  /// Those that are due and wait in the store.
  int64_t waiting = 0;
  /// The earliest `due_at`.
  std::optional<Time> first_due;
};
/// Each count stops at `limit`, and costs in step with what it comes to.
StatusOr<ScheduleCounts> CountSchedules(Store& store, FlowId flow, int64_t limit);

/// Failures in a row, for each of these ids that is failing.
StatusOr<std::vector<std::pair<EntryId, int64_t>>> ListScheduleFailures(
    Store& store, std::span<const EntryId> schedules);

/// Which ticks of a schedule were due. For its records, see RunFilter::schedule.
struct ScheduleHistory {
  /// Oldest first, so the last is what FindSchedule returns.
  std::vector<AddedSchedule> versions;
  /// One for each timetable of each version, less the times in which it lay dormant. They have the
  /// same entry and may share ticks. A timer has none: its tick is its `at`.
  std::vector<Period> periods;
  /// Its own, not its flow's.
  std::vector<Pause> pauses;
  std::vector<Span> dormant;
  /// A due tick after this is still the scheduler's to put on record.
  Time accounted_through;
};
StatusOr<std::optional<ScheduleHistory>> ReadScheduleHistory(Store& store, FlowId flow,
                                                             std::string_view name);

}  // namespace cronwright::store
