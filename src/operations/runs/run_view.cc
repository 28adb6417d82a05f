#include "operations/runs/run_view.h"

#include "base/zone.h"
#include "operations/named_times.h"
#include "operations/times.h"

namespace cronwright::operations {
namespace {

absl::TimeZone ZoneOfRecord(const store::NamedRecord& record) {
  const std::string_view name =
      ZoneNameIn(record.is_added() ? record.added_timetable() : record.entry);
  return name.empty() ? absl::UTCTimeZone() : LoadZone(name).value_or(absl::UTCTimeZone());
}

}  // namespace

Value RunIdView(RunId id, const RunIds& run_ids) {
  return id == 0 ? Value() : Value::String(WriteRunId(id, run_ids));
}

Value RunView(const store::NamedRecord& record, const RunIds& run_ids) {
  Value view = Value::Object(
      {{"id", RunIdView(record.id, run_ids)},
       {"project", View(record.project)},
       {"flow", View(record.flow)},
       {"entry", View(record.entry)},
       {"kind", View(NameOf(record.kind))},
       {"scheduledAt", View(record.scheduled_at)},
       {"startedAt", View(record.started_at)},
       {"finishedAt", View(record.finished_at)},
       {"status", View(NameOf(record.status))},
       {"reason", View(record.reason)},
       {"attempt", Value::Number(record.attempt)},
       {"initiator", View(record.initiator.empty() ? kSystemUser : record.initiator.str())},
       {"replica", View(record.replica_name)},
       {"count", Value::Number(record.count)},
       {"source", View(record.source)},
       {"waitingFor", View(record.waiting_for)}});
  if (record.status == RunStatus::kCancelled || NeverRan(record.status)) {
    view.Set("times", TimesView(record.reason, ZoneOfRecord(record), record.scheduled_at));
  }
  if (record.last_scheduled_at) view.Set("lastScheduledAt", View(record.last_scheduled_at));
  if (record.status == RunStatus::kQueued && record.ready_at)
    view.Set("readyAt", View(record.ready_at));
  if (record.started_at) view.Set("version", Value::Number(record.version));
  return view;
}

Value LogEntryView(const LogEntry& entry) {
  Value view = Value::Object({{"at", View(entry.at)},
                              {"kind", View(entry.is_step() ? "step" : NameOf(entry.kind))},
                              {"text", Value::String(entry.text)}});
  if (entry.is_step()) {
    view.Set("status", View(NameOf(entry.kind)));
    view.Set("label", Value::String(std::string(entry.label())));
    view.Set("durationMs", MillisecondsView(entry.duration));
    view.Set("depth", Value::Number(entry.depth));
  }
  if (entry.usage) {
    view.Set("cpuMs", MillisecondsView(entry.usage->processor_time));
    view.Set("peakMemoryBytes", Value::Number(entry.usage->peak_bytes));
  }
  return view;
}

}  // namespace cronwright::operations
