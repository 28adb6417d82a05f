#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/common.h"
#include "cli/graph_text.h"
#include "cli/invocation.h"
#include "model/following.h"
#include "operations/chains/graph.h"
#include "operations/schedules/simulate.h"
#include "operations/schedules/ticks.h"

namespace cronwright::cli {
namespace {

using operations::Simulation;

std::string FateOf(const Record& record, absl::TimeZone zone) {
  if (record.count > 1) {
    return fmt::format("{} {} up to {}: {}", NameOf(record.status), Count(record.count, "tick"),
                       ShowTime(record.last_scheduled_at, zone), record.reason);
  }
  if (!record.reason.empty()) return fmt::format("{}: {}", NameOf(record.status), record.reason);
  if (!record.started_at)
    return "still waits" + (record.waiting_for.empty() ? "" : " for " + record.waiting_for.str());
  std::vector<std::string> followed;
  for (const auto& release : Following::Of(record).releases) followed.push_back(release.flow);
  const std::string after = followed.empty() ? "" : " after " + ListInWords(followed, "and");
  if (record.started_at == record.scheduled_at) return "runs" + after;
  return fmt::format("{} at {}{}", record.kind == RunKind::kCatchUp ? "caught up" : "runs",
                     ShowTime(record.started_at, zone), after);
}

void PrintSimulation(const Simulation& simulation, absl::TimeZone zone) {
  Table ticks({"TICK", "FLOW", "WHAT HAPPENS"});
  for (const Record& record : simulation.records) {
    ticks.Add({ShowTime(record.scheduled_at, zone), simulation.flows[record.flow_id - 1].flow,
               FateOf(record, zone)});
  }
  ticks.Print();
  if (simulation.has_more_records) PrintLine("… and more; --limit 0 lists all");

  Table tallies({"FLOW", "RUN", "CAUGHT UP", "MISSED", "SKIPPED"});
  for (const Simulation::Tally& tally : simulation.WrittenFlows()) {
    tallies.Add({tally.flow, std::to_string(tally.on_time), std::to_string(tally.caught_up),
                 std::to_string(tally.missed), std::to_string(tally.skipped)});
  }
  PrintLine("");
  tallies.Print();

  Table busiest({"BUSIEST INSTANTS", "RUNS"});
  for (const Simulation::Burst& burst : simulation.busiest) {
    busiest.Add({ShowTime(burst.instant, zone), std::to_string(burst.runs)});
  }
  PrintLine("");
  busiest.Print();
}

// The files are here and no store is needed, so this takes only the operation's request and reply.
Status Simulate(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  ASSIGN_OR_RETURN(const LoadedProjects loaded, LoadProjects(arguments.All("PATH"), arguments));
  ASSIGN_OR_RETURN(Value graph_view, operations::GraphView(loaded.projects));
  const Fields graph(std::move(graph_view));
  for (const Fields& flow : graph.Objects("flows")) {
    if (flow.Flag("known")) continue;
    Remark(fmt::format("warning: {} is in none of the paths, so nothing that follows it runs here",
                       flow.Text("flow")));
  }
  const absl::TimeZone zone = operations::ZoneOf(loaded.owned);
  ASSIGN_OR_RETURN(auto scenario, operations::ReadScenario(Fields(invocation.request), zone));
  ASSIGN_OR_RETURN(scenario.listed, arguments.Number("--limit", 0, operations::kMaxListedTicks));
  if (scenario.listed == 0) scenario.listed = operations::kMaxListedTicks;
  const Simulation simulation = operations::Simulate(loaded.owned, scenario);
  if (invocation.json()) {
    PrintJson(operations::SimulationView(simulation));
  } else {
    PrintSimulation(simulation, zone);
    if (!graph.Objects("links").empty()) PrintLine("\nCHAINS");
    for (const std::string& line : GraphAsTree(graph)) PrintLine(line);
  }
  return OkStatus();
}

}  // namespace

Command SimulateCommand() {
  return {
      .name = "simulate",
      .operation = "simulateProject",
      .options = {PathOption(/*repeats=*/true), LimitOption("100"), TimezoneOption(), JsonOption()},
      .examples = {"simulate jobs.yaml --to 7d", "simulate jobs.yaml --to 2d --outage 01:12/9h",
                   "simulate etl/ reports/ --to 2d --run-time 20m"},
      .invoke = Simulate};
}

}  // namespace cronwright::cli
