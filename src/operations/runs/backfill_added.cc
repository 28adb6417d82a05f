#include "operations/runs/backfill_added.h"

#include <algorithm>

#include "store/runs/history.h"

namespace cronwright::operations {

Status GiveScheduleData(const store::ScheduleHistory& history, Record& record) {
  const AddedSchedule* version = &history.versions.back();
  if (version->state == AddedSchedule::State::kRemoved)
    return Invalid("the schedule \"{}\" has been removed; `acknowledge` clears its problems",
                   version->name);
  for (const AddedSchedule& one : history.versions) {
    if (one.is_timer() ? one.at == record.scheduled_at : one.span.Contains(record.scheduled_at))
      version = &one;
  }
  Record tick = version->RecordOf(record.scheduled_at);
  record.source_id = tick.source_id;
  record.input = std::move(tick.input);
  record.added = std::move(tick.added);
  return OkStatus();
}

StatusOr<std::set<std::string>> AddedSchedulesToBackfill(store::Store& database,
                                                         const BackfillRequest& request,
                                                         FlowId flow, Span range) {
  using enum RunStatus;
  std::set<std::string> names;
  for (const RunStatus status : {kMissed, kFailed, kTimedOut, kInterrupted}) {
    if (!(status == kMissed ? request.only_missed : request.only_failed)) continue;
    RETURN_IF_ERROR(store::VisitRuns(
        database, {.flow = flow, .status = status, .since = range.from, .until = range.until},
        [&](const Record& record) {
          if (record.is_added()) names.emplace(record.added_name());
        }));
  }
  if (std::ssize(names) <= kMaxBackfillTicks) return names;
  return Invalid("more than {} added schedules have such ticks; backfill a shorter range",
                 kMaxBackfillTicks);
}

void MergePlans(BackfillPlan part, BackfillPlan& whole) {
  std::ranges::move(part.ticks, std::back_inserter(whole.ticks));
  whole.passed_over += part.passed_over;
  whole.not_on_record += part.not_on_record;
  whole.source_gone += part.source_gone;
  if (part.source_gone > 0) whole.source_gone_reason = std::move(part.source_gone_reason);
}

}  // namespace cronwright::operations
