#include "engine/testing/simulated_runs.h"

#include <algorithm>

#include "base/invariant.h"
#include "base/text.h"
#include "engine/testing/world.h"

namespace cronwright::engine {
namespace {

using Kind = Behaviour::Kind;

// A state is the step, and the microsecond at which that ends.
std::pair<int, Duration> ReadState(const Progress& progress) {
  if (!progress.state) return {};
  const std::vector<std::string_view> words = Split(*progress.state, ' ');
  return {ParseInt(words[0]).value(), absl::Microseconds(ParseInt(words[1]).value())};
}

}  // namespace

void SimulatedRuns::Start(std::vector<Launch> launches) {
  if (!alive) return;
  for (const Launch& launch : launches) {
    const FlowPolicy& policy = *launch.flow->policy;
    const Run run{
        .owner = launch.owner,
        .survive = policy.survive,
        .commits_intent = policy.on_interrupt == OnInterrupt::kResume,
        .entry = launch.entry ? static_cast<int>(launch.entry - launch.flow->entries.data()) : -1};
    const bool is_taken_up = launch.inheritance && launch.inheritance->is_same_record;
    is_taken_up ? TakeUp(launch, run) : Begin(launch, run);
  }
}

LaunchCounts SimulatedRuns::CountWaiting() {
  LaunchCounts counts;
  for (const auto& [id, run] : runs_) {
    if (const size_t count = run.seen->behaviour.waiting_launches) counts[run.owner] += count;
  }
  return counts;
}

void SimulatedRuns::Begin(const Launch& launch, Run run) {
  // As in the runner, no block starts once its time without the store is up.
  if (world_.elapsed() >= DeadlineOf(run)) {
    reports_.push_back({.id = launch.id,
                        .owner = launch.owner,
                        .outcome = Outcome{RunStatus::kInterrupted, "lost the store"}});
    return;
  }
  run.seen =
      &world_.witnessed.emplace_back(Witnessed{.id = launch.id,
                                               .flow = launch.flow->name,
                                               .entry = launch.entry ? launch.entry->key : "",
                                               .added = launch.added_name.str(),
                                               .kind = launch.kind,
                                               .fire_at = launch.fire_at,
                                               .last_success_tick = launch.last_success_tick,
                                               .input = launch.input,
                                               .started_at = world_.now(),
                                               .turn = turn,
                                               .began = world_.elapsed(),
                                               .server = this});
  if (world_.behaviour) run.seen->behaviour = world_.behaviour(*run.seen);
  if (launch.inheritance) {
    // As in the runner, an alert that cannot be resumed starts afresh.
    if (launch.inheritance->progress.kind != Progress::Kind::kNone) {
      run.step = ReadState(launch.inheritance->progress).first;
    } else if (launch.kind == RunKind::kAlert) {
      run.seen->has_started_afresh = true;
    } else {
      return End(run, RunStatus::kFailed, "cannot be resumed", world_.elapsed());
    }
  }
  StartStep(runs_[launch.id] = run, world_.elapsed());
}

void SimulatedRuns::TakeUp(const Launch& launch, Run run) {
  const Progress& progress = launch.inheritance->progress;
  run.seen = &*std::ranges::find(world_.witnessed, launch.id, &Witnessed::id);
  Witnessed& seen = *run.seen;
  INVARIANT(progress.entry == run.entry);
  // One that has left may not have exited yet.
  const bool is_let_go =
      !seen.server->alive || (seen.server->is_leaving_ && !seen.server->runs_.contains(seen.id));
  INVARIANT(!progress.has_commands || (seen.server->machine == machine && is_let_go));
  seen.earlier_servers.push_back(std::exchange(seen.server, this));
  run.sequence = launch.inheritance->next_sequence;
  std::tie(run.step, run.step_ends) = ReadState(progress);
  if (progress.kind != Progress::Kind::kAtRest ||
      (progress.has_commands && seen.kept_until <= world_.elapsed())) {
    return End(run, RunStatus::kInterrupted, "its command is gone",
               std::min(seen.ended, world_.elapsed()));
  }
  ++seen.take_ups;
  seen.ended = absl::InfiniteDuration();
  run.step_ends = std::max(run.step_ends, world_.elapsed());
  run.is_rest_stored = true;
  runs_[launch.id] = run;
}

void SimulatedRuns::StartStep(Run& run, Duration at) {
  run.seen->steps.push_back(run.step);
  run.step_ends = at + run.seen->behaviour.takes;
  if (run.seen->behaviour.kind != Kind::kRequest && run.survive > absl::ZeroDuration()) {
    Write(run, Progress::Kind::kAtRest);
  }
}

void SimulatedRuns::Write(Run& run, Progress::Kind kind) {
  const bool is_at_rest = kind == Progress::Kind::kAtRest;
  run.is_rest_stored = false;
  run.awaited = run.sequence++;
  reports_.push_back(
      {.id = run.seen->id,
       .owner = run.owner,
       .sequence = run.awaited,
       .progress = std::make_shared<Progress>(Progress{
           .kind = kind,
           .has_commands = is_at_rest && run.seen->behaviour.kind == Kind::kCommand,
           .entry = run.entry,
           .state = fmt::format("{} {}", run.step,
                                is_at_rest ? absl::ToInt64Microseconds(run.step_ends) : 0)}),
       .awaits_commit = true});
}

void SimulatedRuns::Confirm(RunId id, int sequence) {
  CatchUp();
  const auto found = runs_.find(id);
  if (found == runs_.end() || found->second.awaited != sequence) return;
  Run& run = found->second;
  if (run.step_ends == absl::InfiniteDuration()) return StartStep(run, world_.elapsed());
  run.is_rest_stored = true;
  if (is_leaving_) Leave(runs_.extract(found).mapped());
}

void SimulatedRuns::LeaveRuns() {
  CatchUp();
  is_leaving_ = true;
  for (const auto& [id, run] : decltype(runs_)(runs_)) {
    if (run.is_rest_stored) Leave(runs_.extract(id).mapped());
  }
}

void SimulatedRuns::Leave(Run run) {
  Abandon(run);
  reports_.push_back(
      {.id = run.seen->id, .owner = run.owner, .sequence = run.sequence, .is_left = true});
}

// What becomes of the work when this process lets go of it.
void SimulatedRuns::Abandon(const Run& run) {
  Witnessed& seen = *run.seen;
  if (seen.server != this) return;
  seen.status = RunStatus::kInterrupted;
  const bool is_kept = run.is_rest_stored && seen.behaviour.kind == Kind::kCommand;
  seen.kept_until = is_kept ? DeadlineOf(run) : -absl::InfiniteDuration();
  seen.ended = std::max(world_.elapsed(), std::min(run.step_ends, seen.kept_until));
}

void SimulatedRuns::End(Run run, RunStatus status, std::string reason, Duration at) {
  Witnessed& seen = *run.seen;
  if (seen.server == this) {
    seen.ended = at;
    seen.status = status;
    seen.kept_until = -absl::InfiniteDuration();
  } else {
    seen.earlier_ends.push_back(status);
  }
  Report& report = reports_.emplace_back(
      Report{.id = seen.id,
             .owner = run.owner,
             .sequence = run.sequence,
             .outcome = Outcome{status, std::move(reason), "", at - seen.began}});
  AppendLogEntry({.text = "output of " + seen.flow}, report.log);
  if (status != RunStatus::kSucceeded && !seen.steps.empty()) {
    report.progress = std::make_shared<Progress>(
        Progress{.kind = Progress::Kind::kResumable, .state = fmt::format("{} 0", run.step)});
  }
}

void SimulatedRuns::Stop(RunId id, RunStatus status, std::string reason) {
  CatchUp();
  if (auto run = runs_.extract(id)) End(run.mapped(), status, std::move(reason), world_.elapsed());
}

Duration SimulatedRuns::DeadlineOf(const Run& run) const {
  return run.survive > absl::ZeroDuration() ? heartbeat_at_ + run.survive : lease_ends_;
}

// Runs go on while the engine is frozen, and those whose time ran out meanwhile have ended.
void SimulatedRuns::CatchUp() {
  const auto has_ended = [this](Run& run) {
    const Behaviour& behaviour = run.seen->behaviour;
    while (run.step_ends <= std::min(world_.elapsed(), DeadlineOf(run))) {
      if (run.step + 1 >= behaviour.steps) {
        const bool has_failed = behaviour.status != RunStatus::kSucceeded;
        End(run, behaviour.status, has_failed ? "it broke" : "", run.step_ends);
        return true;
      }
      ++run.step;
      const Duration at = std::exchange(run.step_ends, absl::InfiniteDuration());
      if (run.commits_intent || run.sequence > 0) {
        Write(run, run.commits_intent ? Progress::Kind::kResumable : Progress::Kind::kNone);
      } else {
        StartStep(run, at);
      }
    }
    if (DeadlineOf(run) > world_.elapsed()) return false;
    End(run, RunStatus::kInterrupted, "lost the store", std::max(DeadlineOf(run), run.seen->began));
    return true;
  };
  for (auto run = runs_.begin(); run != runs_.end();) {
    run = has_ended(run->second) ? runs_.erase(run) : std::next(run);
  }
}

void SimulatedRuns::NoteHeartbeat(Duration age) {
  CatchUp();
  heartbeat_at_ = world_.elapsed() - std::max(age, absl::ZeroDuration());
}

void SimulatedRuns::KeepRunningFor(Duration limit) {
  CatchUp();
  lease_ends_ = world_.elapsed() + limit;
}

std::deque<Report> SimulatedRuns::TakeReports() {
  CatchUp();
  return std::exchange(reports_, {});
}

void SimulatedRuns::Crash() {
  CatchUp();
  for (const auto& [id, run] : std::exchange(runs_, {})) Abandon(run);
  alive = false;
}

Duration SimulatedRuns::NextReport() const {
  if (!reports_.empty()) return world_.elapsed();
  Duration next = absl::InfiniteDuration();
  for (const auto& [id, run] : runs_) next = std::min({next, run.step_ends, DeadlineOf(run)});
  return next;
}

}  // namespace cronwright::engine
