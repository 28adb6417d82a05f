#include "operations/reports/project_problems.h"

#include <algorithm>
#include <set>

#include <re2/re2.h>

#include "base/text.h"
#include "store/projects/flows.h"

namespace cronwright::operations {
namespace {

// A server that leaves a due tick unrecorded for this long is not doing its job.
constexpr Duration kStallTime = absl::Seconds(5);
constexpr Duration kClockNoticeTime = absl::Hours(24);

// After our own first line come diagnostics, which may quote the source anywhere. What stays is the
// place of each, and the key of ours that a misspelt one is close to.
std::string WithoutSource(std::string_view message) {
  static const RE2 kError(R"((\S.*?: error: )(unknown key)?.*)");
  static const RE2 kSuggestion(R"(  hint: (did you mean "\w+"\?))");
  const std::vector<std::string_view> lines = Split(message, '\n');
  std::vector<std::string> kept = {std::string(lines.front())};
  if (lines.size() == 1) return kept.front();
  std::string place;
  std::string kind;
  std::string suggestion;
  for (const std::string_view line : std::span(lines).subspan(1)) {
    if (RE2::FullMatch(std::string(line), kError, &place, &kind)) {
      kept.push_back(place + (kind.empty() ? "this does not load" : kind));
    } else if (!kind.empty() && RE2::FullMatch(std::string(line), kSuggestion, &suggestion)) {
      kept.back() += "; " + suggestion;
    }
  }
  kept.emplace_back("admins of the project see the details");
  return Join(kept, "\n");
}

std::string WhoFound(const store::StoredProject& project, const ProjectProblem& problem) {
  std::vector<std::string> servers;
  for (const ProjectProblem& one : project.problems) {
    if (one.message == problem.message && !one.server.empty()) servers.push_back(one.server);
  }
  return servers.empty() ? "" : "\nfound by " + ListInWords(servers, "and");
}

Time FirstUnrecorded(const store::StoredProject& project, const std::vector<Period>& periods) {
  Time first = absl::InfiniteFuture();
  for (const Period& period : periods) {
    const auto due = period.timetable.Next(std::max(project.accounted_through, period.span.from));
    first = std::min(first, due.value_or(first));
  }
  return first;
}

}  // namespace

StatusOr<std::vector<Problem>> ListProjectProblems(const Session& session,
                                                   std::span<const store::StoredProject> projects) {
  const Time now = session.database.Now();
  ASSIGN_OR_RETURN(const auto replicas, store::ListReplicas(session.database));
  const auto is_served = [&](const store::StoredProject& project) {
    return std::ranges::any_of(replicas, [&](auto& one) { return one.WouldRun(project.name); });
  };
  std::vector<std::string> behind;
  for (const store::StoredProject& project : projects) {
    if (project.deployed && now - project.accounted_through > kStallTime && is_served(project)) {
      behind.push_back(project.name);
    }
  }
  store::ByProject<Period> periods;
  if (!behind.empty()) {
    ASSIGN_OR_RETURN(periods, store::ListOpenPeriods(session.database, behind));
  }

  std::vector<Problem> problems;
  const auto when = [](Time time) { return WriteLocalTime(time, absl::UTCTimeZone()); };
  for (const store::StoredProject& project : projects) {
    if (!project.deployed) continue;
    const auto add = [&](const char* cause, Time since, std::string message) {
      problems.push_back(
          {.cause = cause, .project = project.name, .message = std::move(message), .since = since});
    };
    if (!is_served(project)) {
      add("no-server", project.accounted_through,
          fmt::format("no server is running it, so nothing fires; none has since {}",
                      when(project.accounted_through)));
    } else if (const Time tick = FirstUnrecorded(project, periods[project.name]);
               now - tick > kStallTime) {
      add("stalled", tick,
          fmt::format(
              "the tick of {} is not on record; its server is overloaded, stuck or cannot write "
              "to the store",
              when(tick)));
    }
    std::set<std::string_view> said;
    for (const ProjectProblem& problem : project.problems) {
      if (!said.insert(problem.message).second) continue;
      add(problem.cause == ProjectProblem::Cause::kServing ? "error" : "rejected", problem.since,
          (session.actor.May(Role::kAdmin, project.name) ? problem.message
                                                         : WithoutSource(problem.message)) +
              (replicas.size() > 1 ? WhoFound(project, problem) : ""));
    }
    if (project.corrected_at && now - *project.corrected_at < kClockNoticeTime) {
      add("clock-corrected", *project.corrected_at,
          fmt::format("the clock was {} ahead until {}; ticks that ran early will not run again",
                      WriteDuration(absl::Trunc(*project.corrected_by, absl::Minutes(1))),
                      when(*project.corrected_at)));
    }
  }
  return problems;
}

bool IsOutage(const Problem& problem) {
  return problem.cause == "no-server" || problem.cause == "stalled";
}

}  // namespace cronwright::operations
