#include "operations/added/schedule_view.h"

#include <map>

#include "expr/json.h"
#include "operations/fields.h"
#include "operations/runs/run_view.h"
#include "operations/schedules/ticks.h"
#include "store/runs/history.h"
#include "store/schedules/schedules.h"

namespace cronwright::operations {
namespace {

// The first that is not on record. It is in the past while it waits for its turn.
std::optional<Time> NextTickOf(const StoredFlow& flow, const AddedSchedule& schedule) {
  if (schedule.state != AddedSchedule::State::kListed) return std::nullopt;
  if (schedule.is_timer()) return schedule.at;
  if (!schedule.ticks || !flow.deployed || !flow.active) return std::nullopt;
  return schedule.ticks->Next(schedule.through);
}

}  // namespace

Value StoredSettings(const AddedSchedule& schedule) {
  return expr::FromJson(schedule.settings).value_or(Value::Map());
}

std::string ZoneNameOf(const AddedSchedule& schedule) {
  if (schedule.ticks) return schedule.ticks->timetables.front().zone_name();
  return Fields(StoredSettings(schedule)).Text("timezone");
}

Value ScheduleView(const StoredFlow& flow, const AddedSchedule& schedule, const Value& settings) {
  constexpr size_t kUsualFields = 14;
  Value view = Value::Map(kUsualFields);
  view.Set("id", View(schedule.name));
  view.Set("project", View(flow.project));
  view.Set("flow", View(flow.name));
  view.Set("kind", View(schedule.is_timer() ? "timer" : "schedule"));
  if (schedule.is_timer()) view.Set("at", View(schedule.at));
  for (const auto& [key, value] : settings.AsMap()) view.Set(key, value);
  // An expression may name a zone of its own.
  if (schedule.ticks) view.Set("timezone", View(ZoneNameOf(schedule)));
  view.Set("nextTick", View(NextTickOf(flow, schedule)));
  view.Set("paused", View(schedule.pause));
  view.Set("dormant", Value::Bool(!flow.deployed || !flow.active));
  view.Set("updatedBy", View(schedule.put_by));
  view.Set("updatedAt", View(schedule.put_at));
  return view;
}

StatusOr<std::vector<Value>> ScheduleStatusViews(store::Store& database, const StoredFlow& flow,
                                                 std::span<const AddedSchedule> schedules) {
  std::vector<Value> views;
  if (schedules.empty()) return views;
  std::vector<EntryId> ids;
  for (const AddedSchedule& one : schedules) ids.push_back(one.id);
  ASSIGN_OR_RETURN(const auto counts, store::ListScheduleFailures(database, ids));
  std::map<EntryId, int64_t> failures(counts.begin(), counts.end());
  ASSIGN_OR_RETURN(const auto records, store::ListLatestRuns(database, ids));
  std::map<EntryId, Value> latest;
  for (const store::NamedRecord& record : records)
    latest[record.entry_id] = RunView(record, database.run_ids());
  // Many share a timetable, and putting one into words costs more than the rest of its row.
  std::map<const TickSet*, Value> descriptions;
  for (const AddedSchedule& one : schedules) {
    Value& description = descriptions[one.ticks.get()];
    if (one.ticks && description.is_null()) description = View(Describe(one.ticks->timetables));
    Value& view = views.emplace_back(ScheduleView(flow, one, StoredSettings(one)));
    view.Set("description", description);
    view.Set("failures", Value::Number(failures[one.id]));
    view.Set("lastRun", latest[one.id]);
  }
  return views;
}

}  // namespace cronwright::operations
