#include <algorithm>

#include "store/cluster/leadership.h"
#include "store/db/database.h"
#include "store/db/upkeep.h"
#include "store/schedules/due_schedules.h"
#include "store/schedules/schedule_table.h"

namespace cronwright::store {
namespace {

// No later attempt ends before an earlier one, but the ticks of one schedule may overtake each
// other. Only a success of the failed tick or of a later one mends it.
Status WriteScheduleEnds(Store& store, std::span<const ScheduleSubmission> submissions) {
  Batch failures, successes;
  for (const ScheduleSubmission& one : submissions) {
    for (const ScheduleEnd& end : one.changes.schedule_ends) {
      end.has_failed ? failures.Add({end.schedule, end.flow_id, end.run, end.tick})
                     : successes.Add({end.schedule, end.tick});
    }
  }
  RETURN_IF_ERROR(store.db().Run(
      "INSERT INTO failing_schedules (schedule_id, flow_id, run_id, tick, failures) "
      "SELECT id, CAST($2 AS BIGINT), CAST($3 AS BIGINT), CAST($4 AS BIGINT), 1 FROM schedules "
      "WHERE id = $1 AND state <> 1 ON CONFLICT (schedule_id) DO UPDATE SET run_id = "
      "excluded.run_id, failures = failing_schedules.failures + 1, tick = CASE WHEN excluded.tick "
      "> failing_schedules.tick THEN excluded.tick ELSE failing_schedules.tick END",
      failures));
  return store.db()
      .Post({"DELETE FROM failing_schedules", "schedule_id", "tick <= $2"}, successes)
      .status();
}

void Withdraw(const ScheduleSubmission& submission, size_t position, Batch& withdrawn) {
  const Record& record = *submission.changes.records[position];
  withdrawn.Add({record.id, record.entry_id});
  if (std::ranges::count(submission.refused, position) == 0) submission.refused.push_back(position);
}

// A removal cancels the retry that waits, but cannot foresee that of a run which is under way.
Status WithdrawRetries(Store& store, std::span<const ScheduleSubmission> submissions,
                       Batch& withdrawn) {
  std::vector<EntryId> schedules;
  for (const ScheduleSubmission& one : submissions) {
    for (const size_t i : one.retries) schedules.push_back(one.changes.records[i]->entry_id);
  }
  if (schedules.empty()) return OkStatus();
  ASSIGN_OR_RETURN(std::vector<EntryId> removed,
                   store.db().List("SELECT id FROM schedules WHERE state + 0 = 1 AND id " +
                                       AmongIds(store, "$1"),
                                   {IdList(schedules)}, &Row::Int));
  std::ranges::sort(removed);
  for (const ScheduleSubmission& one : submissions) {
    for (const size_t i : one.retries) {
      if (std::ranges::binary_search(removed, one.changes.records[i]->entry_id))
        Withdraw(one, i, withdrawn);
    }
  }
  return OkStatus();
}

Status WriteMarks(Store& store, std::span<const ScheduleSubmission> submissions, Batch& withdrawn) {
  // Naming `state` would rewrite the index by name, so only a timer's statement does.
  Batch moved, fired;
  for (const ScheduleSubmission& one : submissions) {
    for (const ScheduleMark& mark : one.changes.schedule_marks) {
      const RunId last_run = mark.last_run ? mark.last_run->id : 0;
      if (mark.ends_timer) {
        fired.Add({mark.row, mark.revision, mark.through, last_run});
      } else {
        moved.Add({mark.row, mark.revision, mark.through, last_run, mark.due_at,
                   mark.stretch ? mark.stretch->id : 0});
      }
    }
  }
  constexpr KeyedChange kMove = {
      "UPDATE schedules SET through = $3, due_at = $5, stretch = $6, "
      "last_run = COALESCE(NULLIF(CAST($4 AS BIGINT), 0), last_run)",
      "id", "revision = $2"};
  constexpr KeyedChange kFire = {
      "UPDATE schedules SET through = $3, due_at = NULL, last_run = $4, until = $3, "
      "state = CASE WHEN state = 0 THEN 2 ELSE state END",
      "id", "revision = $2"};
  ASSIGN_OR_RETURN(const auto moving, store.db().Post(kMove, moved));
  ASSIGN_OR_RETURN(const auto firing, store.db().Post(kFire, fired));
  ASSIGN_OR_RETURN(const std::vector<int64_t> moved_counts, moving());
  ASSIGN_OR_RETURN(const std::vector<int64_t> fired_counts, firing());
  auto next_moved = moved_counts.begin();
  auto next_fired = fired_counts.begin();
  for (const ScheduleSubmission& one : submissions) {
    for (const ScheduleMark& mark : one.changes.schedule_marks) {
      if (*(mark.ends_timer ? next_fired : next_moved)++ > 0) continue;
      if (mark.touches_others) return OutOfDate("a schedule was changed as its tick was decided");
      for (size_t i = mark.first_record; i < mark.end_record; ++i) Withdraw(one, i, withdrawn);
      store.WakeServers();
    }
  }
  return OkStatus();
}

}  // namespace

Status WriteScheduleChanges(Store& store, std::span<const ScheduleSubmission> submissions) {
  Batch withdrawn;
  RETURN_IF_ERROR(WriteMarks(store, submissions, withdrawn));
  RETURN_IF_ERROR(WithdrawRetries(store, submissions, withdrawn));
  RETURN_IF_ERROR(store.db().Run("DELETE FROM runs WHERE id = $1 AND entry_id = $2", withdrawn));
  RETURN_IF_ERROR(store.db().Run("DELETE FROM schedule_runs WHERE run_id = $1 AND schedule_id = $2",
                                 withdrawn));
  RETURN_IF_ERROR(WriteScheduleEnds(store, submissions));
  Batch gaps;
  for (const ScheduleSubmission& one : submissions) {
    for (const ScheduleGap& gap : one.changes.schedule_gaps) {
      gaps.Add({one.project, gap.flow_id, gap.kind, gap.span.from, gap.span.until});
    }
  }
  return store.db().Insert("schedule_gaps (project, flow_id, kind, since, until)", gaps).status();
}

}  // namespace cronwright::store
