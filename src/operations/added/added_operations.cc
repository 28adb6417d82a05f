// Schedules and timers that are added to a deployed flow.

#include <algorithm>

#include "base/utf8.h"
#include "expr/json.h"
#include "operations/added/schedule_drops.h"
#include "operations/added/schedule_puts.h"
#include "operations/added/schedule_settings.h"
#include "operations/added/schedule_view.h"
#include "operations/names.h"
#include "schedule/ambiguity.h"
#include "store/runs/run_input.h"
#include "store/schedules/schedules.h"

namespace cronwright::operations {
namespace {

using FoundSchedule = StatusOr<std::optional<AddedSchedule>>;

Status NoSuchSchedule(const Call& call, const StoredFlow& flow) {
  const std::string id = call.Text("id");
  ASSIGN_OR_RETURN(const auto last, store::FindSchedule(call.database(), flow.id, id));
  std::string message =
      fmt::format("{} has no schedule \"{}\"", flow.full_name(), Abbreviate(id, 200));
  if (last && last->state == AddedSchedule::State::kFired) {
    message +=
        fmt::format("; that timer has fired, as run {}, which `cancel` stops if it has not ended",
                    ShortId(call.session(), last->last_run));
  } else if (last) {
    message += "; it was removed at " + WriteInstant(last->span.until);
  }
  return UnknownName(message);
}

Value ScheduleWarningsView(const AddedSchedule& schedule, const Fields& view, Time now) {
  std::vector<std::string> sentences;
  const auto add = [&](const schedule::Warning& warning) {
    sentences.push_back(warning.message + (warning.hint.empty() ? "" : "; " + warning.hint));
  };
  if (!schedule.ticks) return ListView(sentences);
  if (!schedule.ticks->Next(now))
    return ListView(std::vector{"it has ended, and will not fire again"});
  for (const schedule::Timetable& timetable : schedule.ticks->timetables) {
    const auto ambiguity = schedule::AmbiguityWarning(timetable.expression());
    if (ambiguity && !view.Has("dialect")) add(*ambiguity);
    std::ranges::for_each(schedule::Warnings(timetable, now), add);
  }
  return ListView(sentences);
}

StatusOr<Value> HandleGetSchedule(const Call& call) {
  ASSIGN_OR_RETURN(const StoredFlow flow, FlowNamed(call.session(), call.Text("flow")));
  ASSIGN_OR_RETURN(const auto found,
                   store::FindSchedule(call.database(), flow.id, call.Text("id")));
  if (!found || found->state != AddedSchedule::State::kListed) return NoSuchSchedule(call, flow);
  ASSIGN_OR_RETURN(std::vector<Value> views,
                   ScheduleStatusViews(call.database(), flow, {&*found, 1}));
  Value view = std::move(views.front());
  view.Set("warnings", ScheduleWarningsView(*found, Fields(view), call.database().Now()));
  // They may hold what a viewer is not to see.
  if (found->input.empty() || !call.session().actor.May(Role::kOperator, flow.project)) return view;
  ASSIGN_OR_RETURN(const std::string json,
                   store::OpenInput(call.database(), found->RecordOf(Time())));
  ASSIGN_OR_RETURN(const Value input, expr::FromJson(json));
  for (const auto& [key, value] : input.AsMap()) view.Set(key, value);
  return view;
}

// Reads a page at a time, since all may be asked for. Returns how many it has emitted.
StatusOr<int64_t> EmitSchedules(const Call& call, const StoredFlow& flow, std::string after,
                                int64_t limit, const ItemSink& emit) {
  constexpr int64_t kPage = 2000;
  const auto list = call.Flag("failing") ? store::ListSchedulesThatFail : store::ListSchedules;
  for (int64_t count = 0;;) {
    const int64_t wanted = std::min(kPage, limit - count);
    ASSIGN_OR_RETURN(const auto page, list(call.database(), flow.id, after, wanted));
    ASSIGN_OR_RETURN(const auto views, ScheduleStatusViews(call.database(), flow, page));
    std::ranges::for_each(views, emit);
    count += std::ssize(page);
    if (std::ssize(page) < wanted || count == limit) return count;
    after = page.back().name;
  }
}

int64_t ScheduleLimitOf(const Call& call) {
  return call.Number("limit") == 0 ? INT64_MAX : call.Number("limit");
}

Status HandleListSchedules(const Call& call, const ItemSink& emit) {
  ASSIGN_OR_RETURN(const StoredFlow flow, FlowNamed(call.session(), call.Text("flow")));
  return EmitSchedules(call, flow, call.Text("after"), ScheduleLimitOf(call), emit).status();
}

StatusOr<std::vector<StoredFlow>> FlowsToListSchedulesOf(const Call& call) {
  const std::string name = call.Text("flow");
  if (!name.empty() && WholeProjectOf(name).empty()) return FlowsNamed(call.session(), name);
  if (!name.empty()) RETURN_IF_ERROR(ProjectNamed(call.session(), WholeProjectOf(name)).status());
  ASSIGN_OR_RETURN(std::vector<StoredFlow> flows,
                   FlowsWithSchedules(call.database(), WholeProjectOf(name)));
  std::erase_if(flows, [&](const StoredFlow& flow) {
    return !call.session().actor.Sees(flow.project, flow.name);
  });
  std::ranges::sort(flows, {}, &StoredFlow::full_name);
  return flows;
}

Status HandleListAllSchedules(const Call& call, const ItemSink& emit) {
  ASSIGN_OR_RETURN(const std::vector<StoredFlow> flows, FlowsToListSchedulesOf(call));
  const std::string after = call.Text("after");
  const size_t slash = after.rfind('/');
  const std::string last_flow = after.substr(0, slash);
  int64_t left = ScheduleLimitOf(call);
  for (const StoredFlow& flow : flows) {
    const std::string name = flow.full_name();
    if (name < last_flow || left == 0) continue;
    const auto emit_named = [&](Value view) {
      view.Set("fullName", View(name + "/" + Fields(view).Text("id")));
      emit(view);
    };
    ASSIGN_OR_RETURN(const int64_t count,
                     EmitSchedules(call, flow, name == last_flow ? after.substr(slash + 1) : "",
                                   left, emit_named));
    left -= count;
  }
  return OkStatus();
}

// `change` gets the reason for the ticks that it keeps from running.
StatusOr<Value> AnswerScheduleChange(const Call& call, std::string_view action,
                                     std::string_view done,
                                     FoundSchedule (*change)(store::Store&, const StoredFlow&,
                                                             std::string_view, std::string_view)) {
  ASSIGN_OR_RETURN(const StoredFlow flow, FlowNamed(call.session(), call.Text("flow")));
  const std::string id = call.Text("id");
  const std::string why =
      call.Has("reason") ? ": " + ToValidUtf8(Abbreviate(call.Text("reason"), 500)) : "";
  std::optional<AddedSchedule> changed;
  RETURN_IF_ERROR(call.database().Transaction([&]() -> Status {
    ASSIGN_OR_RETURN(changed,
                     change(call.database(), flow, id,
                            fmt::format("{} by {}{}", done, call.session().actor.name, why)));
    if (!changed) return NoSuchSchedule(call, flow);
    return call.session().Audit(fmt::format("schedule {}", action), flow.project,
                                fmt::format("{}, {}{}", flow.name, id, why));
  }));
  return ScheduleView(flow, *changed, StoredSettings(*changed));
}

StatusOr<Value> HandleRemoveSchedule(const Call& call) {
  return AnswerScheduleChange(call, "remove", "its schedule was removed", store::RemoveSchedule);
}

StatusOr<Value> HandlePauseSchedule(const Call& call) {
  return AnswerScheduleChange(call, "pause", "paused", store::PauseSchedule);
}

StatusOr<Value> HandleResumeSchedule(const Call& call) {
  return AnswerScheduleChange(
      call, "resume", "resumed",
      [](store::Store& database, const StoredFlow& flow, std::string_view id, std::string_view) {
        return store::ResumeSchedule(database, flow, id);
      });
}

void AddScheduleShapes(Table& table) {
  table.shapes["ScheduleKind"] = "schedule|timer";
  table.shapes["Schedule"] =
      "id:text project:text flow:text kind:ScheduleKind schedule?:text times?:[map] at?:time "
      "timezone:text "
      "dialect?:text dst?:map catchUp?:any jitter?:text calendar?:any startAt?:text endAt?:text "
      "nextTick:time? paused:text? dormant:flag updatedBy:text updatedAt:time";
  table.shapes["ScheduleStatus"] =
      "...Schedule description:text? failures:int lastRun:Run? fullName?:text";
  table.shapes["PutOutcome"] = "created|changed|unchanged|fired";
  table.shapes["PutSchedule"] = "id:text outcome:PutOutcome run?:text?";
}

}  // namespace

void AddAddedOperations(Table& table) {
  using enum Parameter::Type;
  AddScheduleShapes(table);
  // `path` follows that of the flow's schedules, and `flow` goes before the parameters.
  const auto add = [&](std::string_view method, std::string_view path, Operation operation) {
    operation.role = method == "GET" ? Role::kViewer : Role::kOperator;
    operation.scope = Scope::kFlow;
    operation.right = Right::kSchedule;
    operation.route = fmt::format("{} flows/{{project}}/{{flow}}/schedules{}", method, path);
    operation.parameters.insert(operation.parameters.begin(), FlowParameter());
    table.Add(std::move(operation));
  };
  const Parameter failing{"failing", kFlag, "Only those whose latest tick has failed, oldest first",
                          "--failing"};
  add("PUT", "/{id}",
      {.name = "putSchedule",
       .summary = "Add a schedule or a timer to a deployed flow, or replace the one with that id",
       .parameters = ScheduleParameters(),
       .reply = "...Schedule outcome:PutOutcome run?:text?",
       .answer_together = PutSchedulesTogether});
  add("POST", "",
      {.name = "putSchedules",
       .summary = "Add or replace up to 1,000 schedules and timers, all or none",
       .parameters = {{"items", kList, "Each as the body of a PUT, with its `id`", "", true}},
       .reply = "items:[PutSchedule]",
       .answer_together = PutSchedulesTogether,
       .max_body = size_t{8} << 20});
  add("GET", "/{id}",
      {.name = "getSchedule",
       .summary = "An added schedule or timer; for operators, with its body and variables",
       .parameters = {ScheduleIdParameter()},
       .reply = "...ScheduleStatus warnings:[text] body?:any vars?:map",
       .answer = HandleGetSchedule});
  add("GET", "",
      {.name = "listSchedules",
       .summary = "A flow's added schedules and timers, by id",
       .parameters = {failing},
       .reply = "ScheduleStatus",
       .list = HandleListSchedules,
       .cursor = "id"});
  add("DELETE", "/{id}",
      {.name = "removeSchedule",
       .summary = "Remove an added schedule or timer; a run under way goes on",
       .parameters = {ScheduleIdParameter()},
       .reply = "Schedule",
       .answer = HandleRemoveSchedule});
  add("POST", "/{id}/pause",
      {.name = "pauseSchedule",
       .summary =
           "Record an added schedule's ticks as skipped, or hold a timer, until it is resumed",
       .parameters = {ScheduleIdParameter(),
                      {"reason", kText, "Goes on the skipped ticks' records", "--reason TEXT"}},
       .reply = "Schedule",
       .answer = HandlePauseSchedule});
  add("POST", "/{id}/resume",
      {.name = "resumeSchedule",
       .summary = "Let a paused schedule go on from its next tick, or a held timer fire",
       .parameters = {ScheduleIdParameter()},
       .reply = "Schedule",
       .answer = HandleResumeSchedule});
  table.Add({.name = "listAllSchedules",
             .summary = "List added schedules and timers, by flow and id",
             .role = Role::kViewer,
             .scope = Scope::kEachProject,
             .route = "GET schedules",
             .parameters = {{"flow", kText, "A flow, or project/*", "FLOW"}, failing},
             .reply = "ScheduleStatus",
             .list = HandleListAllSchedules,
             .cursor = "fullName",
             .right = Right::kSchedule});
}

}  // namespace cronwright::operations
