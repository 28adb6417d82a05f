#include <algorithm>
#include <set>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/common.h"
#include "cli/follow.h"

namespace cronwright::cli {
namespace {

// A long outage gives every flow the same problem.
constexpr size_t kProblemsShown = 50;

void PrintProblem(const Fields& problem) {
  std::string lead = FullName(problem) + ": ";
  const std::string message = problem.Text("message");
  for (std::string_view line : Split(message, '\n')) {
    const std::string text = std::exchange(lead, "  ") + Printable(line);
    // A quoted line of a file must stay above its caret.
    if (line.starts_with(' ')) {
      PrintLine("  " + text);
    } else {
      PrintWrapped("  ", text, 4);
    }
  }
  if (problem.Has("run")) PrintLine("    see: cronwright logs " + ShortId(problem.Text("run")));
  if (problem.Text("cause") == "missed") {
    PrintLine(fmt::format("    see: cronwright backfill {} --missed --dry-run", FullName(problem)));
  }
}

void PrintProblems(const Fields& status) {
  if (status.Objects("replicas").empty())
    PrintLine("No server is running, so nothing fires. Start one with `cronwright serve`.\n");
  const std::vector<Fields> problems = status.Objects("problems");
  if (problems.empty()) return;
  PrintLine(Count(std::ssize(problems), "problem") + ":");
  for (size_t i = 0; i < std::min(problems.size(), kProblemsShown); ++i) PrintProblem(problems[i]);
  if (problems.size() > kProblemsShown) PrintLine("  … and more; --json lists all");
  PrintLine("");
}

void PrintServers(const Fields& status) {
  PrintLine("Store:  " + status.Text("store"));
  for (const Fields& replica : status.Objects("replicas")) {
    std::vector<std::string> led;
    for (const Fields& project : status.Objects("projects")) {
      if (project.Get("leader") != replica.Get("name")) continue;
      led.push_back(
          fmt::format("{} (version {})", project.Text("name"), project.Number("version")));
    }
    std::string line = fmt::format(
        "Server: {}, since {}, {}", replica.Text("name"), ShowUtc(replica.Instant("since")),
        led.empty() ? "leads nothing" : "leads " + ListInWords(led, "and"));
    if (replica.Flag("stopping")) line += ", stopping";
    if (const Duration skew = replica.Milliseconds("skewMs"); skew != absl::ZeroDuration()) {
      line += fmt::format(", clock skew {}{}", skew < absl::ZeroDuration() ? "-" : "+",
                          ShowDuration(absl::AbsDuration(skew)));
    }
    PrintWrapped("", line, 8);
    std::vector<std::string> labels;
    for (const auto& [name, value] : replica.Get("labels").AsMap()) {
      labels.push_back(fmt::format("{}={}", name.AsString(), value.AsString()));
    }
    PrintWrapped("        ", "labels: " + Printable(Join(labels, ", ")), 10);
  }
}

std::string AddedCount(const Fields& added, std::string_view key) {
  const bool is_cut = added.Flag("hasMore") && added.Number(key) == added.Number("count");
  return fmt::format("{}{}", added.Number(key), is_cut ? "+" : "");
}

std::string FlowStateInWords(const Fields& flow, bool has_problem) {
  std::vector<std::string> states;
  if (has_problem) states.emplace_back("problem");
  if (!flow.Flag("active")) states.emplace_back("inactive");
  if (flow.Has("paused")) states.emplace_back("paused");
  for (const char* open : {"running", "queued"}) {
    if (flow.Number(open) > 0) states.push_back(fmt::format("{} {}", flow.Number(open), open));
  }
  if (const Fields added = flow.Object("added"); added.Number("waiting") > 0)
    states.push_back(AddedCount(added, "waiting") + " waiting");
  return states.empty() ? "ok" : Join(states, ", ");
}

std::string ScheduleNote(const Fields& flow, absl::TimeZone zone) {
  std::string schedule = flow.Text("schedule");
  if (flow.Flag("hasWebhook")) schedule += schedule.empty() ? "by webhook" : "; by webhook";
  if (flow.Has("added")) {
    schedule += fmt::format("{}{} added", schedule.empty() ? "" : "; ",
                            AddedCount(flow.Object("added"), "count"));
  }
  if (!flow.Has("paused")) return schedule;
  const Fields pause = flow.Object("paused");
  return fmt::format("[{}{}] {}", pause.Text("reason"),
                     pause.Has("until") ? ", until " + ShowTime(pause.Instant("until"), zone) : "",
                     schedule);
}

void PrintFlowStates(const Fields& status) {
  const std::vector<Fields> flows = status.Objects("flows");
  if (flows.empty()) return PrintLine("\nNothing is deployed. Try `cronwright deploy PATH`.");
  std::set<std::string> troubled;
  for (const Fields& problem : status.Objects("problems")) troubled.insert(FullName(problem));
  Table table({"FLOW", "STATE", "LAST SUCCESS", "NEXT TICK", "SCHEDULE"});
  std::string waiting;
  for (const Fields& flow : flows) {
    const std::string name = FullName(flow);
    const absl::TimeZone zone = ZoneOf(flow);
    table.Add({name, FlowStateInWords(flow, troubled.contains(name)),
               ShowTime(flow.Instant("lastSuccessAt"), zone),
               ShowTime(flow.Instant("nextTick"), zone), ScheduleNote(flow, zone)});
    if (!flow.Has("waitingFor")) continue;
    waiting += fmt::format("\n{} is waiting for {}", name, Printable(flow.Text("waitingFor")));
  }
  PrintLine("");
  table.Print();
  if (!waiting.empty()) PrintLine(waiting);
}

Status ShowStatus(Invocation& invocation) {
  invocation.request.Set("limit", Value::Number(0));
  invocation.request.Set("flows", Value::Bool(true));
  ASSIGN_OR_RETURN(const Fields status, invocation.Call());
  if (invocation.json()) {
    PrintJson(status.value());
  } else {
    PrintProblems(status);
    PrintServers(status);
    PrintFlowStates(status);
  }
  return invocation.arguments().Has("--check") && !status.Flag("ok") ? QuietFailure() : OkStatus();
}

}  // namespace

Command StatusCommand() {
  return {
      .name = "status",
      .operation = "getStatus",
      .summary = "Show problems, servers and every flow's state",
      .options = {{.names = "--check", .doc = "Exit with 1 on any problem, or if no server is up"},
                  JsonOption()},
      .examples = {"status", "status --check --json"},
      .invoke = ShowStatus};
}

}  // namespace cronwright::cli
