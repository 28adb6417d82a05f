// Listing, starting and ending runs.

#include <map>

#include "base/text.h"
#include "operations/names.h"
#include "operations/runs/backfill_view.h"
#include "operations/runs/control.h"
#include "operations/runs/downstream.h"
#include "operations/runs/history.h"
#include "operations/runs/run_view.h"
#include "operations/table/call.h"
#include "operations/times.h"
#include "store/projects/flows.h"
#include "store/projects/survey.h"

namespace cronwright::operations {
namespace {

std::string StatusNames(std::string_view separator) {
  std::vector<std::string> names;
  for (int i = 0; i <= static_cast<int>(RunStatus::kMissed); ++i) {
    names.emplace_back(NameOf(static_cast<RunStatus>(i)));
  }
  return Join(names, separator);
}

// One query reads a whole range of ids, so flows that lie far apart are asked for separately.
Status FillInZoneNames(store::Store& database, std::map<FlowId, Value>& zones) {
  constexpr FlowId kWidestGap = 8;
  for (auto next = zones.begin(); next != zones.end();) {
    std::vector<StoredFlow> flows;
    do {
      flows.push_back({.id = (next++)->first});
    } while (next != zones.end() && next->first - flows.back().id <= kWidestGap);
    ASSIGN_OR_RETURN(const auto periods, store::ListPeriodsOfEach(database, flows));
    for (size_t i = 0; i < flows.size(); ++i) zones[flows[i].id] = View(ZoneNameOf(periods[i]));
  }
  return OkStatus();
}

// The store cannot be asked for a zone while it lists, so the records come first.
Status ListRunsWithZones(const Call& call, const RunQuery& query, const ItemSink& emit) {
  std::vector<store::NamedRecord> records;
  RETURN_IF_ERROR(VisitRuns(call.session(), query,
                            [&](const store::NamedRecord& record) { records.push_back(record); }));
  std::map<FlowId, Value> zones;
  for (const Record& record : records) zones[record.flow_id];
  RETURN_IF_ERROR(FillInZoneNames(call.database(), zones));
  for (const store::NamedRecord& record : records) {
    Value view = RunView(record, call.database().run_ids());
    const std::string_view own = ZoneNameIn(record.added_timetable());
    view.Set("timezone", own.empty() ? zones[record.flow_id] : View(own));
    emit(view);
  }
  return OkStatus();
}

Status HandleListRuns(const Call& call, const ItemSink& emit) {
  const RunQuery query{.flow = call.Text("flow"),
                       .status = call.Text("status"),
                       .since = call.Text("since"),
                       .until = call.Text("until"),
                       .older_than = call.Text("after"),
                       .newer_than = call.Text("newerThan"),
                       .limit = call.Number("limit"),
                       .source = call.Text("source")};
  if (call.Flag("timezones")) return ListRunsWithZones(call, query, emit);
  return VisitRuns(call.session(), query, [&](const store::NamedRecord& record) {
    emit(RunView(record, call.database().run_ids()));
  });
}

StatusOr<Value> WithAttempts(const Call& call, const StatusOr<store::NamedRecord>& record) {
  RETURN_IF_ERROR(record.status());
  ASSIGN_OR_RETURN(const auto attempts, AttemptsOf(call.session(), *record));
  const auto view_one = [&](const auto& one) { return RunView(one, call.database().run_ids()); };
  Value view = view_one(*record);
  view.Set("attempts", ListView(attempts, view_one));
  if (record->status == RunStatus::kRunning) {
    ASSIGN_OR_RETURN(const bool cancelling, store::IsBeingCancelled(call.database(), record->id));
    view.Set("cancelling", Value::Bool(cancelling));
  }
  return view;
}

StatusOr<Value> HandleGetRun(const Call& call) {
  return WithAttempts(call, RunNamed(call.session(), call.Text("run")));
}

StatusOr<Value> HandleCancelRun(const Call& call) {
  return WithAttempts(call, CancelRun(call.session(), call.Text("run")));
}

StatusOr<Value> HandleRetryRun(const Call& call) {
  const auto retry = [&call] {
    return RetryRun(call.session(), call.Text("run"), call.Flag("resume"), call.host.load);
  };
  if (!call.Flag("downstream")) {
    if (call.Flag("dryRun")) return Invalid("only a retry with downstream has a dry run");
    return WithAttempts(call, retry());
  }
  ASSIGN_OR_RETURN(const store::NamedRecord record, RunNamed(call.session(), call.Text("run")));
  ASSIGN_OR_RETURN(const StoredFlow flow,
                   FlowNamed(call.session(), record.project + "/" + record.flow));
  ASSIGN_OR_RETURN(const std::vector<BackfillPlan> plans, PlanBelow(call.session(), flow, record));
  const bool is_dry = call.Flag("dryRun");
  ASSIGN_OR_RETURN(Value view, WithAttempts(call, is_dry ? record : retry()));
  ASSIGN_OR_RETURN(Value below,
                   StartAndView(call, flow.full_name(), std::span(plans).subspan(is_dry ? 0 : 1),
                                SIZE_MAX, /*by_flow=*/true));
  view.Set("downstream", std::move(below));
  return view;
}

StatusOr<Value> HandleTriggerFlow(const Call& call) {
  const auto key = call.Has("key") ? std::optional(call.Get("key").AsString()) : std::nullopt;
  ASSIGN_OR_RETURN(const auto record,
                   Trigger(call.session(), call.Text("flow"), RunInputOf(call), key));
  Value view = RunView(record, call.database().run_ids());
  if (record.is_repeat) view.Set("repeated", Value::Bool(true));
  return view;
}

StatusOr<Value> HandleFindRun(const Call& call) {
  ASSIGN_OR_RETURN(const FoundRun found, RunOrLatestOf(call.session(), call.Text("name")));
  return Value::Object(
      {{"run", RunIdView(found.run, call.database().run_ids())}, {"flow", View(found.flow)}});
}

}  // namespace

void AddRunOperations(Table& table) {
  using enum Parameter::Type;
  table.shapes["Status"] = StatusNames("|");
  table.shapes["Run"] =
      "id:text project:text flow:text entry:text? source:text? kind:text scheduledAt:time "
      "startedAt:time? finishedAt:time? status:Status reason:text? waitingFor:text? attempt:int "
      "initiator:text replica:text? count:int lastScheduledAt?:time version?:int timezone?:text "
      "times?:[NamedTime] attempts?:[Run] cancelling?:flag readyAt?:time";

  table.Add({.name = "listRuns",
             .summary = "List records, newest first",
             .role = Role::kViewer,
             .scope = Scope::kEachProject,
             .route = "GET runs",
             .parameters = {{"flow", kText, "A flow, or project/*", "FLOW"},
                            {.name = "status",
                             .doc = "Only records with this status, such as failed or missed",
                             .option = "--status STATUS",
                             .choices = StatusNames(" ")},
                            SourceParameter(),
                            {"since", kTime, "Only ticks from this time on", "--since TIME"},
                            {"until", kTime, "Only ticks up to this time", "--until TIME"},
                            {"newerThan", kText, "Only records made after this run"},
                            {"timezones", kFlag, "Add to each the `timezone` of its flow"}},
             .reply = "Run",
             .list = HandleListRuns,
             .page_size = 50,
             .cursor = "id",
             .right = Right::kAlways});
  table.Add({.name = "findRun",
             .summary = "The run with an id, or the latest that a flow has started",
             .role = Role::kViewer,
             .scope = Scope::kEachProject,
             .route = "GET find-run",
             .parameters = {{"name", kText, "A run's id, or a flow for its latest run",
                             "RUN-OR-FLOW", true}},
             .reply = "run:text? flow:text?",
             .answer = HandleFindRun,
             .right = Right::kAlways});
  table.Add({.name = "getRun",
             .summary = "One record, with all attempts at its tick",
             .role = Role::kViewer,
             .scope = Scope::kRun,
             .route = "GET runs/{run}",
             .parameters = {RunParameter()},
             .reply = "Run",
             .answer = HandleGetRun,
             .right = Right::kAlways});
  table.Add({.name = "triggerFlow",
             .summary = "Queue a run now",
             .role = Role::kOperator,
             .scope = Scope::kFlow,
             .route = "POST flows/{project}/{flow}/trigger",
             .parameters = {FlowParameter(),
                            BodyParameter(),
                            VarsParameter(),
                            {.name = "key",
                             .doc = "A repeat with this key within seven days gives the first run",
                             .option = "--key KEY",
                             .header = "idempotency-key"}},
             .reply = "...Run repeated?:flag",
             .answer = HandleTriggerFlow,
             .right = Right::kTrigger});
  table.Add(
      {.name = "retryRun",
       .summary = "Make another attempt at a run that has ended",
       .role = Role::kOperator,
       .scope = Scope::kRun,
       .dry_run_role = Role::kViewer,
       .route = "POST runs/{run}/retry",
       .parameters = {RunParameter(),
                      {"resume", kFlag, "Start at the step that failed or was cut off", "--resume"},
                      {"downstream", kFlag,
                       "Also what follows its tick, even where that had succeeded", "--downstream"},
                      {"dryRun", kFlag, "With `downstream`, list the ticks and run none",
                       "--dry-run"}},
       .reply = "...Run downstream?:Backfill",
       .answer = HandleRetryRun});
  table.Add({.name = "cancelRun",
             .summary = "End a run that is queued or running",
             .role = Role::kOperator,
             .scope = Scope::kRun,
             .route = "POST runs/{run}/cancel",
             .parameters = {RunParameter()},
             .reply = "Run",
             .answer = HandleCancelRun});
}

}  // namespace cronwright::operations
