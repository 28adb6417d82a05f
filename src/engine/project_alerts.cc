#include "engine/project_alerts.h"

#include <algorithm>

#include "base/instants.h"
#include "base/text.h"
#include "scheduler/alert_body.h"
#include "store/projects/flows.h"
#include "store/runs/history.h"
#include "store/runs/runs.h"

namespace cronwright::engine {
namespace {

// A project that is served again sooner than this has lost nothing worth waking someone for.
constexpr Duration kLeastUnservedTime = absl::Seconds(3);
constexpr Retry kUnscheduledRetry = {.delay = absl::Seconds(2), .max_delay = absl::Minutes(5)};

bool IsOfServing(const ProjectProblem& problem) {
  return problem.cause == ProjectProblem::Cause::kServing;
}

// The indented lines quote the source, which is for admins alone.
std::string WithoutSource(const ProjectProblem& problem) {
  std::vector<std::string> lines;
  for (std::string_view line : Split(problem.message, '\n')) {
    if (!line.empty() && !line.starts_with(' ')) lines.emplace_back(line);
  }
  return Join(lines, " ");
}

}  // namespace

StatusOr<Record> ProjectAlerts::AlertFor(const std::string& channel, std::string input) const {
  ASSIGN_OR_RETURN(const std::vector<StoredFlow> flows, store::FindFlows(host_.store, channel));
  const auto flow = std::ranges::find(flows, version_.project()->name, &StoredFlow::project);
  if (flow == flows.end()) return Failure("the store has no flow {}", channel);
  return Record{.flow_id = flow->id,
                .kind = RunKind::kAlert,
                .scheduled_at = WholeSecond(host_.store.Now()),
                .input = std::move(input)};
}

Status ProjectAlerts::Queue(std::string_view cause, std::string_view reason) {
  const Project& project = *version_.project();
  const std::string input =
      scheduler::ProjectAlertInput(project.name, cause, reason, host_.store.Now());
  std::vector<Record> alerts;
  for (const std::string& channel : AlertFlowsOf(project)) {
    ASSIGN_OR_RETURN(alerts.emplace_back(), AlertFor(channel, input));
  }
  return store::Enqueue(host_.store, project.name, alerts);
}

Status ProjectAlerts::NoteChange(std::span<const ProjectProblem> before,
                                 std::span<const ProjectProblem> after) {
  if (!version_.project()) return OkStatus();
  const auto rejection = std::ranges::find_if_not(after, IsOfServing);
  if (rejection != after.end() && std::ranges::all_of(before, IsOfServing)) {
    return Queue("rejected", WithoutSource(*rejection));
  }
  const Time now = host_.store.Now();
  const bool was_told = std::ranges::any_of(before, [now](const ProjectProblem& one) {
    return !IsOfServing(one) || now - one.since >= kLeastUnservedTime;
  });
  return after.empty() && was_told ? Queue(scheduler::kRecovered, "") : OkStatus();
}

Status ProjectAlerts::SendUnscheduled(const store::StoredProject& stored) {
  // Where it fails on several replicas, the first speaks for all.
  const auto problem = std::ranges::find_if(stored.problems, IsOfServing);
  if (problem == stored.problems.end() || problem->server != host_.self.name || !stored.deployed) {
    sendings_.clear();
    return OkStatus();
  }
  const Time now = host_.store.Now();
  if (!version_.project() || now - problem->since < kLeastUnservedTime) return OkStatus();
  if (sendings_.empty()) {
    for (const std::string& channel : AlertFlowsOf(*version_.project())) sendings_[channel] = {};
  }
  for (auto& [channel, sending] : sendings_) {
    const Flow* flow = version_.project()->FindFlow(channel);
    if (!flow || now < sending.next_at) continue;
    if (sending.run != 0) {
      ASSIGN_OR_RETURN(const auto last, store::FindRun(host_.store, sending.run));
      if (!last || last->status == RunStatus::kSucceeded) sending.next_at = absl::InfiniteFuture();
      if (!last || last->status <= RunStatus::kSucceeded) continue;
    }
    sending.next_at = now + kUnscheduledRetry.DelayAfter(++sending.tries);
    ASSIGN_OR_RETURN(Record alert,
                     AlertFor(channel, scheduler::SentOnce(scheduler::ProjectAlertInput(
                                           stored.name, "error", WithoutSource(*problem), now))));
    RETURN_IF_ERROR(launcher_.StartUnscheduled(alert, *flow));
    sending.run = alert.id;
  }
  return OkStatus();
}

Status Launcher::StartUnscheduled(Record& alert, const Flow& flow) {
  if (!secrets_) {
    // Its secrets may be the very trouble, and not every channel needs one.
    const auto loaded = host_.hooks.load_secrets(std::span(&project_, 1));
    secrets_ = loaded.ok() ? loaded->front() : std::make_shared<const Secrets>();
  }
  alert.version = version_.version();
  alert.survive = flow.policy->survive;
  alert.Start(std::max(host_.store.Now(), alert.scheduled_at), host_.self.id);
  RETURN_IF_ERROR(store::Enqueue(host_.store, project_, {&alert, 1}));
  host_.executor.Start(
      {Begin(alert, &flow, flow.FirstEntry(), std::nullopt, LaunchFacts(), Steady::now())});
  return OkStatus();
}

}  // namespace cronwright::engine
