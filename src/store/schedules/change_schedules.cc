#include <array>
#include <functional>

#include "store/runs/runs.h"
#include "store/schedules/schedule_table.h"
#include "store/schedules/schedules.h"

namespace cronwright::store {
namespace {

// The earlier versions of the schedule $2 of the flow $1 whose ticks still wait for their turn.
constexpr char kReplacedAndDue[] =
    "flow_id = $1 AND state = 3 AND name = $2 AND due_at + 0 IS NOT NULL";

using Change = std::function<Status(ScheduleWriter&, AddedSchedule&)>;

StatusOr<std::optional<AddedSchedule>> ChangeSchedule(Store& store, const StoredFlow& flow,
                                                      std::string_view name, const Change& change) {
  std::optional<AddedSchedule> latest;
  RETURN_IF_ERROR(store.Transaction([&]() -> Status {
    RETURN_IF_ERROR(LockSchedules(store, {flow.project}));
    ASSIGN_OR_RETURN(latest, FindSchedule(store, flow.id, name));
    if (latest && latest->state != AddedSchedule::State::kListed) latest.reset();
    if (!latest) return OkStatus();
    ASSIGN_OR_RETURN(const Later<ScheduleWriter> asked, ScheduleWriter::AskFor(store, 1));
    ASSIGN_OR_RETURN(ScheduleWriter writer, asked());
    RETURN_IF_ERROR(ByIndex(store, [&] { return change(writer, *latest); }));
    ++latest->revision;
    writer.Add(flow.project, *latest);
    store.WakeServers();
    return writer.Write();
  }));
  return latest;
}

// The leader takes a few ticks out of the store before their turn. What a person has asked for, as
// a backfill, stays. So does a retry through a pause, since nothing would bring it back.
Status CancelWaitingTicks(Store& store, const StoredFlow& flow, const AddedSchedule& schedule,
                          std::string_view reason) {
  ASSIGN_OR_RETURN(
      const std::vector<RunId> ids,
      store.db().List("SELECT id FROM runs WHERE status = @queued AND status <> @succeeded AND "
                      "entry_id + 0 = $1 AND asked_at IS NULL AND (attempt = 1 OR $2 = 1)",
                      {schedule.id, schedule.state == AddedSchedule::State::kRemoved}, &Row::Int));
  for (const RunId id : ids) {
    RETURN_IF_ERROR(CancelIfQueued(store, flow.project, id, reason).status());
  }
  return OkStatus();
}

}  // namespace

StatusOr<std::optional<AddedSchedule>> RemoveSchedule(Store& store, const StoredFlow& flow,
                                                      std::string_view name,
                                                      std::string_view reason) {
  return ChangeSchedule(store, flow, name, [&](ScheduleWriter& writer, AddedSchedule& latest) {
    writer.End(latest, AddedSchedule::State::kRemoved);
    RETURN_IF_ERROR(store.db().Run(
        fmt::format("UPDATE schedules SET state = 1, revision = revision + 1 WHERE {}",
                    kReplacedAndDue),
        {flow.id, name}));
    RETURN_IF_ERROR(
        store.db().Run("DELETE FROM failing_schedules WHERE schedule_id = $1", {latest.id}));
    return CancelWaitingTicks(store, flow, latest, reason);
  });
}

StatusOr<std::optional<AddedSchedule>> PauseSchedule(Store& store, const StoredFlow& flow,
                                                     std::string_view name,
                                                     std::string_view reason) {
  return ChangeSchedule(store, flow, name, [&](ScheduleWriter& writer, AddedSchedule& latest) {
    if (!latest.is_timer() && latest.pause != reason) writer.Supersede(latest, /*keeps_mark=*/true);
    latest.pause = reason;
    if (latest.is_timer()) {
      latest.due_at.reset();
      return OkStatus();
    }
    RETURN_IF_ERROR(store.db().Run(
        fmt::format("UPDATE schedules SET pause = $3, revision = revision + 1 WHERE {}",
                    kReplacedAndDue),
        {flow.id, name, reason}));
    return CancelWaitingTicks(store, flow, latest, reason);
  });
}

StatusOr<std::optional<AddedSchedule>> ResumeSchedule(Store& store, const StoredFlow& flow,
                                                      std::string_view name) {
  return ChangeSchedule(store, flow, name, [&](ScheduleWriter& writer, AddedSchedule& latest) {
    if (latest.pause.empty()) return OkStatus();
    if (latest.is_timer()) {
      latest.span.from = writer.now();
      latest.due_at = latest.ReadyAt(*latest.at);
    } else {
      writer.Supersede(latest);
      latest.due_at = latest.ticks ? latest.DueAfter(latest.through) : writer.now();
    }
    latest.pause.clear();
    return OkStatus();
  });
}

StatusOr<int64_t> DropSchedules(Store& store, const StoredFlow& flow) {
  int64_t count = 0;
  RETURN_IF_ERROR(store.Transaction([&]() -> Status {
    RETURN_IF_ERROR(LockSchedules(store, {flow.project}));
    RETURN_IF_ERROR(store.db().Await());
    ASSIGN_OR_RETURN(
        count, store.db().Execute("UPDATE schedules SET state = 1, revision = revision + 1, "
                                  "until = $2, due_at = CASE WHEN due_at <= $2 THEN due_at END "
                                  "WHERE flow_id = $1 AND state = 0",
                                  {flow.id, store.Now()}));
    if (count == 0) return OkStatus();
    RETURN_IF_ERROR(store.db().Run("DELETE FROM failing_schedules WHERE flow_id = $1", {flow.id}));
    store.WakeServers();
    return NoteChangedFlows(store, std::array{std::pair(flow.id, flow.project)});
  }));
  return count;
}

Status NoteDormancy(Store& store, std::string_view project, Time now) {
  constexpr auto kDormant = ScheduleGap::Kind::kDormant;
  RETURN_IF_ERROR(
      store.db().Run("UPDATE schedule_gaps SET until = $2 WHERE project = $1 AND until IS NULL AND "
                     "(SELECT deployed + active FROM flows WHERE id = flow_id) = 2",
                     {project, now}));
  return store.db().Run(
      "INSERT INTO schedule_gaps (project, flow_id, kind, since) SELECT s.project, s.flow_id, "
      "CAST($3 AS BIGINT), CAST($2 AS BIGINT) FROM schedule_flows s WHERE s.project = $1 AND "
      "(SELECT deployed + active FROM flows WHERE id = s.flow_id) < 2 AND NOT EXISTS (SELECT 1 "
      "FROM schedule_gaps g WHERE g.project = $1 AND g.flow_id = s.flow_id AND g.until IS NULL)",
      {project, now, kDormant});
}

}  // namespace cronwright::store
