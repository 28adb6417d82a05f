#include "operations/reports/flow_problems.h"

#include "base/text.h"

namespace cronwright::operations {
namespace {

std::string TicksInWords(const FlowProblem& problem, absl::TimeZone zone) {
  if (!problem.first_tick || !problem.last_tick) return "";
  const std::string first = WriteLocalTime(*problem.first_tick, zone);
  if (problem.first_tick == problem.last_tick) return fmt::format(" (the tick of {})", first);
  return fmt::format(" (ticks from {} to {})", first, WriteLocalTime(*problem.last_tick, zone));
}

std::string BacklogInWords(const FlowProblem& problem, const Record& run, absl::TimeZone zone) {
  const std::string backlog =
      problem.count == 0 ? "an alert was given up"
                         : fmt::format("{} to send{}", Count(problem.count, "alert"),
                                       problem.is_lasting ? ", and an earlier one given up" : "");
  return fmt::format("{}; none has been delivered since {}: {}", backlog,
                     WriteLocalTime(problem.since, zone), run.reason);
}

std::string ProblemInWords(const FlowProblem& problem, const FlowStatus& status,
                           const Record& run) {
  using enum FlowProblem::Cause;
  const absl::TimeZone zone = status.zone();
  switch (problem.cause) {
    case kFailing:
      return fmt::format(
          "{}{}{}{}: {}", problem.source == kAddedIds ? problem.reason + ": " : "",
          NameOf(run.status),
          problem.count > 1 ? fmt::format(" ({} runs in a row)", problem.count) : "",
          problem.is_lasting && status.flow.health.last_success_ended_at > problem.latest
              ? ", and a triggered run releases no follower; `retry` the tick, or `acknowledge`"
              : "",
          run.reason);
    case kMissed:
      return fmt::format("missed {}: {}{}", Count(problem.count, "tick"), problem.reason,
                         TicksInWords(problem, zone));
    case kOverloaded:
      return fmt::format("skipped {}: its workers were busy and {}", Count(problem.count, "tick"),
                         status.added ? "earlier ticks were waiting" : "its buffer full");
    case kOverdue:
      return fmt::format("overdue since {}: no run has succeeded within {}{}",
                         WriteLocalTime(problem.since, zone),
                         WriteDuration(*status.flow.success_within),
                         status.pause ? ", and it is " + status.pause->reason : "");
    case kSlow:
      return "slow: " + problem.reason;
    case kFlapping:
      return fmt::format("flapping: it fails and recovers by turns, {} times since {}",
                         problem.count, WriteLocalTime(problem.since, zone));
    case kUnplaced:
      return problem.count == 0
                 ? problem.reason
                 : fmt::format("{} waiting: {}", Count(problem.count, "run"), problem.reason);
    case kUndelivered:
      break;
  }
  return BacklogInWords(problem, run, zone);
}

}  // namespace

Status AddFlowProblems(store::Store& database, const FlowStatus& status, Time now,
                       std::vector<Problem>& problems) {
  for (const FlowProblem& problem : ProblemsOf(status.flow, status.timetables, now)) {
    std::optional<store::NamedRecord> run;
    if (problem.run != 0) {
      ASSIGN_OR_RETURN(run, store::FindRun(database, problem.run));
    }
    const bool has_ticks = problem.cause != FlowProblem::Cause::kFlapping;
    const Record unknown{.status = RunStatus::kFailed};
    problems.push_back({.cause = std::string(NameOf(problem.cause)),
                        .project = status.flow.project,
                        .flow = status.flow.name,
                        .message = ProblemInWords(problem, status, run ? *run : unknown),
                        .run = problem.run,
                        .source = run ? run->source : "",
                        .since = problem.since,
                        .first_tick = has_ticks ? problem.first_tick : std::nullopt,
                        .last_tick = has_ticks ? problem.last_tick : std::nullopt,
                        .count = problem.count,
                        .zone = status.zone()});
  }
  return OkStatus();
}

}  // namespace cronwright::operations
