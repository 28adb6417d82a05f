#include "base/instants.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/common.h"
#include "cli/follow.h"
#include "cli/invocation.h"
#include "expr/json.h"

namespace cronwright::cli {
namespace {

std::string ScheduleTitle(const Fields& schedule) {
  return fmt::format("the {} {} of {}", schedule.Text("kind"), Printable(schedule.Text("id")),
                     FullName(schedule));
}

std::string NextTickSentence(const Fields& schedule) {
  if (schedule.Has("paused")) return fmt::format("It is {}.", Printable(schedule.Text("paused")));
  if (schedule.Flag("dormant")) return "It lies dormant until the flow is deployed and active.";
  if (!schedule.Has("nextTick")) return "It has no tick to come.";
  const std::string when = ShowTime(schedule.Instant("nextTick"), ZoneOf(schedule));
  if (schedule.Instant("nextTick") < WholeSecond(Now()))
    return fmt::format("It has been due since {}, and waits for its turn.", when);
  return fmt::format("It fires {}at {}.", schedule.Has("at") ? "" : "next ", when);
}

Status ReadScheduleOptions(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  if (int{arguments.Has("--cron")} + int{arguments.Has("--times")} + int{arguments.Has("--at")} !=
      1) {
    return Invalid("say when it fires, with one of --cron, --at and --times");
  }
  if (arguments.Has("--times")) {
    ASSIGN_OR_RETURN(Value times, JsonOf(arguments, "--times"));
    invocation.request.Set("times", std::move(times));
  }
  if (arguments.Has("--catch-up")) {
    const std::string& text = arguments["--catch-up"];
    const Value word = Value::String(text);
    invocation.request.Set("catchUp", ReadDuration(text).ok()
                                          ? Value::Object({{"window", word}})
                                          : expr::FromJson(text).value_or(word));
  }
  if (arguments.Has("--calendar")) {
    Value calendar = Value::Object({{"name", Value::String(arguments["--calendar"])}});
    if (arguments.Has("--on-closed"))
      calendar.Set("onClosed", Value::String(arguments["--on-closed"]));
    invocation.request.Set("calendar", std::move(calendar));
  } else if (arguments.Has("--on-closed")) {
    return Invalid("--on-closed needs a --calendar");
  }
  return OkStatus();
}

void RemarkScheduleWarnings(const Fields& schedule) {
  for (const std::string& warning : schedule.Texts("warnings")) Remark("warning: " + warning);
}

Status AddSchedule(Invocation& invocation) {
  RETURN_IF_ERROR(ReadScheduleOptions(invocation));
  ASSIGN_OR_RETURN(const Fields put, invocation.Call());
  const std::string outcome = put.Text("outcome");
  if (outcome == "fired") {
    return invocation.PrintReply(put, fmt::format("Nothing changed: {} has fired, as run {}.",
                                                  ScheduleTitle(put), ShortId(put.Text("run"))));
  }
  const char* lead = outcome == "created"   ? "Added"
                     : outcome == "changed" ? "Changed"
                                            : "Nothing changed in";
  RETURN_IF_ERROR(invocation.PrintReply(
      put, fmt::format("{} {}. {}", lead, ScheduleTitle(put), NextTickSentence(put))));
  if (put.Has("at")) return OkStatus();
  // It is stored, whatever becomes of this look at it.
  const Value name = Value::Object({{"flow", Value::String(FullName(put))}, {"id", put.Get("id")}});
  RemarkScheduleWarnings(invocation.Call("getSchedule", name).value_or(Fields()));
  return OkStatus();
}

std::vector<std::string> RowOfSchedule(const Fields& schedule) {
  std::vector<std::string> states;
  if (schedule.Number("failures") > 0) states.emplace_back("failing");
  if (schedule.Has("paused")) states.emplace_back("paused");
  if (schedule.Flag("dormant")) states.emplace_back("dormant");
  return {FullName(schedule),
          schedule.Text("id"),
          states.empty() ? "ok" : Join(states, ", "),
          OrDash(schedule.Object("lastRun").Text("status")),
          ShowTime(schedule.Instant("nextTick"), ZoneOf(schedule)),
          schedule.Has("at") ? "once" : schedule.Text("description")};
}

Status ListAddedSchedules(Invocation& invocation) {
  const Table table({"FLOW", "ID", "STATE", "LAST RUN", "NEXT TICK", "SCHEDULE"});
  ASSIGN_OR_RETURN(const int64_t count, invocation.PrintList(table, RowOfSchedule));
  if (count == 0 && !invocation.json()) {
    Remark(invocation.arguments().Has("--failing")
               ? "No added schedule is failing. `cronwright runs` has the timers that failed."
               : "No schedules or timers have been added.");
  } else if (count > 0 && std::to_string(count) == invocation.arguments()["--limit"] &&
             !invocation.arguments().typed.contains("--limit")) {
    Remark("There may be more; --limit 0 lists all.");
  }
  return OkStatus();
}

Status ShowSchedule(Invocation& invocation) {
  ASSIGN_OR_RETURN(const Fields schedule, invocation.Call());
  const absl::TimeZone zone = ZoneOf(schedule);
  std::string text =
      fmt::format("This is {}. {}", ScheduleTitle(schedule), NextTickSentence(schedule));
  const auto add = [&](std::string_view name, std::string_view value) {
    text += fmt::format("\n  {:<13}{}", name, Printable(value));
  };
  for (const char* name : {"description", "schedule", "times", "timezone", "dialect", "dst",
                           "catchUp", "jitter", "calendar", "startAt", "endAt", "body", "vars"}) {
    if (schedule.Has(name)) add(name, expr::ToText(schedule.Get(name)));
  }
  add("updated", fmt::format("{} by {}", ShowTime(schedule.Instant("updatedAt"), zone),
                             schedule.Text("updatedBy")));
  if (const Fields run = schedule.Object("lastRun"); run.Has("id")) {
    add("last run", fmt::format("{} for {}: {}", ShortId(run.Text("id")),
                                ShowTime(run.Instant("scheduledAt"), zone), run.Text("status")));
  }
  RETURN_IF_ERROR(invocation.PrintReply(schedule, text));
  RemarkScheduleWarnings(schedule);
  return OkStatus();
}

Status ChangeAddedSchedule(const Invocation& invocation, std::string_view done, bool tells_next) {
  ASSIGN_OR_RETURN(const Fields schedule, invocation.Call());
  return invocation.PrintReply(schedule,
                               fmt::format("{} {}.{}", done, ScheduleTitle(schedule),
                                           tells_next ? " " + NextTickSentence(schedule) : ""));
}

Command AddScheduleCommand() {
  return {
      .name = "add",
      .operation = "putSchedule",
      .options =
          {{.names = "--times",
            .value = "JSON",
            .doc = "In place of --cron: a list of entries as in a flow file"},
           {.names = "--catch-up",
            .value = "RULE",
            .doc = "What runs after downtime: true, false, latest, a window such as 6h, or JSON"},
           {.names = "--calendar",
            .value = "NAME",
            .doc = "One of the project's calendars, as it is now"},
           {.names = "--on-closed",
            .value = "RULE",
            .doc = "What becomes of a tick on a closed day",
            .choices = "skip previous next"},
           JsonOption()},
      .examples =
          {R"(schedule add billing/invoice acme --cron "0 9 1 * *" --timezone Europe/Berlin --data '{"customer": "acme"}')",
           R"(schedule add billing/remind order-17 --at "2027-03-15 15:00" --var order=17)"},
      .invoke = AddSchedule};
}

}  // namespace

Command ScheduleCommand() {
  return {.name = "schedule",
          .summary = "Add schedules and timers to deployed flows, and manage them",
          .examples = {"schedule add billing/invoice acme --cron @monthly",
                       "schedule list billing/invoice"},
          .subcommands = {
              AddScheduleCommand(),
              {.name = "list",
               .operation = "listAllSchedules",
               .options = {LimitOption("100"), JsonOption()},
               .examples = {"schedule list", "schedule list billing/invoice --failing"},
               .invoke = ListAddedSchedules},
              {.name = "show",
               .operation = "getSchedule",
               .options = {JsonOption()},
               .examples = {"schedule show billing/invoice acme"},
               .invoke = ShowSchedule},
              {.name = "remove",
               .operation = "removeSchedule",
               .options = {JsonOption()},
               .examples = {"schedule remove billing/remind order-17"},
               .invoke =
                   [](Invocation& invocation) {
                     return ChangeAddedSchedule(invocation, "Removed", /*tells_next=*/false);
                   }},
              {.name = "pause",
               .operation = "pauseSchedule",
               .options = {JsonOption()},
               .examples = {"schedule pause billing/invoice acme --reason \"in dispute\""},
               .invoke =
                   [](Invocation& invocation) {
                     return ChangeAddedSchedule(invocation, "Paused", /*tells_next=*/false);
                   }},
              {.name = "resume",
               .operation = "resumeSchedule",
               .options = {JsonOption()},
               .examples = {"schedule resume billing/invoice acme"},
               .invoke = [](Invocation& invocation) {
                 return ChangeAddedSchedule(invocation, "Resumed", /*tells_next=*/true);
               }}}};
}

}  // namespace cronwright::cli
