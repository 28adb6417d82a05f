// Reading a run's log, and watching the run.

#include <algorithm>

#include "expr/json.h"
#include "operations/names.h"
#include "operations/runs/control.h"
#include "operations/runs/history.h"
#include "operations/runs/run_view.h"
#include "operations/table/call.h"
#include "operations/times.h"
#include "store/projects/flows.h"

namespace cronwright::operations {
namespace {

Value LogView(const store::LogPage& page) {
  std::vector<Value> tail;
  std::vector<Value> running;
  for (const LogEntry& entry : page.tail) {
    (entry.kind == LogKind::kStepRunning ? running : tail).push_back(LogEntryView(entry));
  }
  return Value::Object({{"entries", ListView(page.entries, LogEntryView)},
                        {"next", Value::Number(page.next_sequence)},
                        {"tail", Value::List(std::move(tail))},
                        {"running", Value::List(std::move(running))}});
}

StatusOr<Value> ReadLogView(const Call& call, RunId id) {
  ASSIGN_OR_RETURN(const auto page, store::ReadLog(call.database(), id, call.Number("from")));
  return LogView(page);
}

StatusOr<Value> HandleGetLog(const Call& call) {
  ASSIGN_OR_RETURN(const auto record, RunNamed(call.session(), call.Text("run")));
  return ReadLogView(call, record.id);
}

// Only the leader knows whether another attempt is to follow one that has ended.
Status AddNextAttempt(const Call& call, const store::NamedRecord& record, Value& view) {
  ASSIGN_OR_RETURN(const bool undecided, store::AwaitsLeader(call.database(), record));
  ASSIGN_OR_RETURN(const auto attempts, AttemptsOf(call.session(), record));
  const auto next = std::ranges::find(attempts, record.attempt + 1, &Record::attempt);
  view.Set("retryUndecided", Value::Bool(undecided));
  view.Set("nextAttempt",
           RunIdView(next == attempts.end() ? 0 : next->id, call.database().run_ids()));
  return OkStatus();
}

StatusOr<Value> HandleGetProgress(const Call& call) {
  ASSIGN_OR_RETURN(const auto record, RunNamed(call.session(), call.Text("run")));
  ASSIGN_OR_RETURN(const auto periods, store::ListPeriods(call.database(), record.flow_id));
  ASSIGN_OR_RETURN(const bool served, IsServed(call.session(), record.project));
  Value view = Value::Object({{"run", RunView(record, call.database().run_ids())},
                              {"timezone", View(ZoneNameOf(periods))},
                              {"served", Value::Bool(served)}});
  if (call.Has("from")) {
    ASSIGN_OR_RETURN(Value log, ReadLogView(call, record.id));
    view.Set("log", std::move(log));
  }
  if (!IsOpen(record.status) && record.status != RunStatus::kSucceeded) {
    RETURN_IF_ERROR(AddNextAttempt(call, record, view));
  }
  return view;
}

struct RunFollower {
  std::string run;
  int sequence = 0;
  // Empty at first, since a client that connects again may hold an outdated one.
  std::string tail;
  std::optional<std::pair<RunStatus, std::string>> state;

  StatusOr<bool> operator()(const Session& session, const EventSink& emit) {
    // The record comes first: once it has ended, the log is whole.
    ASSIGN_OR_RETURN(const store::NamedRecord record, RunNamed(session, run));
    ASSIGN_OR_RETURN(const auto page, store::ReadLog(session.database, record.id, sequence));
    sequence = page.next_sequence;
    const Value log = LogView(page);
    const std::string earlier_tail =
        std::exchange(tail, expr::ToJson(*log.Find("tail")) + expr::ToJson(*log.Find("running")));
    if (!page.entries.empty() || tail != earlier_tail) emit("log", log);
    const std::pair present(record.status, record.waiting_for.str());
    if (std::exchange(state, present) != present) {
      emit("run", RunView(record, session.database.run_ids()));
    }
    return IsOpen(record.status);
  }
};

StatusOr<EventSource> HandleFollowRun(const Call& call) {
  RETURN_IF_ERROR(RunNamed(call.session(), call.Text("run")).status());
  return EventSource(RunFollower{call.Text("run"), static_cast<int>(call.Number("from"))});
}

}  // namespace

void AddLogOperations(Table& table) {
  table.shapes["LogEntry"] =
      "at:time kind:text text:text status?:Status label?:text durationMs?:number depth?:int "
      "cpuMs?:number peakMemoryBytes?:int";
  table.shapes["Log"] = "entries:[LogEntry] next:int tail:[LogEntry] running:[LogEntry]";
  table.shapes["Progress"] =
      "run:Run timezone:text served:flag log?:Log retryUndecided?:flag nextAttempt?:text?";

  const Parameter from{.name = "from",
                       .type = Parameter::Type::kNumber,
                       .doc = "0, or the `next` of an earlier part of the log",
                       .most = INT32_MAX};
  table.Add({.name = "getLog",
             .summary = "Its log and steps",
             .role = Role::kViewer,
             .scope = Scope::kRun,
             .route = "GET runs/{run}/log",
             .parameters = {RunParameter(), from},
             .reply = "Log",
             .answer = HandleGetLog,
             .right = Right::kAlways});
  table.Add(
      {.name = "getProgress",
       .summary = "Its record, whether a retry follows, and with `from` its log, at one moment",
       .role = Role::kViewer,
       .scope = Scope::kRun,
       .route = "GET runs/{run}/progress",
       .parameters = {RunParameter(), from},
       .reply = "Progress",
       .answer = HandleGetProgress,
       .right = Right::kAlways});
  table.Add({.name = "followRun",
             .summary = "The events `log` and `run`, until it has ended",
             .role = Role::kViewer,
             .scope = Scope::kRun,
             .route = "GET runs/{run}/events",
             .parameters = {RunParameter(), from},
             .follow = HandleFollowRun,
             .right = Right::kAlways});
}

}  // namespace cronwright::operations
