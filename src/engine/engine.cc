#include "engine/engine.h"

#include <algorithm>

#include "engine/added_schedules.h"
#include "engine/joint_commit.h"

namespace cronwright::engine {
namespace {

constexpr Duration kRetryInterval = absl::Milliseconds(200);
constexpr size_t kLargestBatch = 1024;
// Each commit to a far store costs several round trips, so there a burst is not split.
constexpr size_t kFarBatch = 16384;

// How often a crowded executor is asked whether it has room again.
constexpr Duration kCrowdedInterval = absl::Milliseconds(20);

// Chores wait while more runs than this are under way.
constexpr size_t kBurstSize = 1000;

// A run's words may quote any bytes. Its log is JSON, and so is safe already.
void MakeStorable(Report& report) {
  const auto mend = [](RareText& text) {
    if (!text.empty()) text = store::ToStorableText(text.str());
  };
  if (report.waiting_for) mend(*report.waiting_for);
  if (!report.outcome) return;
  mend(report.outcome->reason);
  mend(report.outcome->user);
}

}  // namespace

Engine::Engine(store::Store& store, Executor& executor, Hooks hooks, store::Replica self,
               size_t first_batch)
    : store_(store),
      executor_(executor),
      hooks_(std::move(hooks)),
      first_batch_(first_batch),
      heartbeat_(executor),
      membership_(store, heartbeat_, std::move(self), [this] { NoteExpelled(); }) {}

ServedProject& Engine::ProjectNamed(const std::string& name) {
  const auto [project, is_new] = projects_.try_emplace(
      name, name, projects_.size(), Host{store_, executor_, hooks_, membership_.self(), loader_});
  if (is_new) projects_by_number_.push_back(&project->second);
  return project->second;
}

void Engine::Provide(const ProjectPtr& project, int64_t version) {
  ServedProject& served = ProjectNamed(project->name);
  served.version().Provide(project, version);
  served.StepDown();
  sync_wanted_ = true;
}

void Engine::SetReloadProblem(const std::string& project, std::string message) {
  ProjectProblems& problems = ProjectNamed(project).problems();
  if (message.empty()) {
    problems.Clear(ProjectProblem::Cause::kReload);
  } else {
    problems.Set(ProjectProblem::Cause::kReload, std::move(message));
  }
  sync_wanted_ = true;
}

void Engine::ExpectReloadProblem(const std::string& project) {
  ProjectNamed(project).problems().Doubt(ProjectProblem::Cause::kReload);
}

void Engine::RetryLoads() {
  for (ServedProject* project : projects_by_number_) project->version().Retry();
  sync_wanted_ = true;
}

void Engine::NoteZonesUpdated() {
  for (auto& [name, project] : projects_) project.StepDown();
  sync_wanted_ = true;
}

void Engine::NoteDowntime() {
  membership_.NoteDowntime();
  for (auto& [name, project] : projects_) project.NoteDowntime();
}

void Engine::Checkpoint() {
  const auto first = std::ranges::min_element(projects_by_number_, {}, &ServedProject::NextDue);
  if (first != projects_by_number_.end()) (*first)->Checkpoint();
  Step();
}

size_t Engine::FirstBatch() const { return store_.is_far() ? kFarBatch : first_batch_; }

Engine::Burst Engine::CountComingBurst() {
  const Time due = NextDue();
  if (CountRuns() > 0 || !trouble_.ok() || due <= store_.Now()) return {};
  // It only sizes a batch, so it may be stale, and a failure is for the next step to find.
  if (std::exchange(added_counted_for_, due) != due) {
    added_to_come_ =
        CountAddedTicksAt(store_, projects_by_number_, due, BackPressure::kMostWaiting).value_or(0);
  }
  size_t ticks = added_to_come_;
  for (ServedProject* project : projects_by_number_) {
    if (const auto* scheduler = project->scheduler()) ticks += scheduler->CountTicksAt(due);
  }
  if (ticks <= FirstBatch()) return {};
  // An added schedule's row must also be read and moved, which takes as long again.
  return {std::min(ticks, BackPressure::kMostWaiting),
          1 + static_cast<double>(added_to_come_) / static_cast<double>(ticks)};
}

bool Engine::IsStartingBurst() {
  size_t waiting = 0;
  for (const auto& [owner, count] : executor_.CountWaiting()) waiting += count;
  return waiting > FirstBatch();
}

void Engine::ClaimAhead(size_t most) {
  most = std::max(most, FirstBatch());
  const Time due = NextDue();
  if (!trouble_.ok() || sync_wanted_ || due == absl::InfiniteFuture()) return;
  NoteOutcome([&]() -> Status {
    std::vector<ServedProject*> first;
    for (auto& [name, project] : projects_) {
      // A run that is under way may yet end before the instant, and make room.
      if (project.NextDue() == due && project.runs().empty() && !project.failing())
        first.push_back(&project);
    }
    RETURN_IF_ERROR(PageInSchedules(first, due, most));
    JointCommit commit(store_, hooks_, containment_);
    for (ServedProject* project : first) {
      RETURN_IF_ERROR(commit.Add(*project, most, due));
      if (commit.size() >= most) break;
    }
    return commit.Commit();
  }());
}

void Engine::BeginStopping() {
  membership_.BeginStopping();
  sync_wanted_ = true;
  for (auto& [name, project] : projects_) project.Checkpoint();
}

void Engine::InterruptRuns(const std::string& reason) {
  for (auto& [name, project] : projects_) {
    for (RunId id : project.runs().ids()) executor_.Stop(id, RunStatus::kInterrupted, reason);
  }
}

bool Engine::idle() const {
  return std::ranges::all_of(projects_by_number_,
                             [](const ServedProject* project) { return project->runs().empty(); });
}

void Engine::Leave() {
  if (trouble_.ok()) membership_.Leave();
}

void Engine::NoteExpelled() {
  hooks_.tell("the other servers gave this one up; it joins them again");
  was_expelled_ = true;
  troubled_at_ = store_.Now();
  for (ServedProject* project : projects_by_number_) project->StepDown();
  sync_wanted_ = true;
}

Time Engine::NextDue() const {
  Time next = absl::InfiniteFuture();
  for (const auto& [name, project] : projects_) next = std::min(next, project.NextDue());
  return next;
}

size_t Engine::CountRuns() const {
  size_t runs = 0;
  for (const ServedProject* project : projects_by_number_) runs += project->runs().size();
  return runs;
}

Time Engine::QuietUntil() const {
  return CountRuns() > kBurstSize ? absl::InfinitePast() : NextDue();
}

bool Engine::KnowsAllTicks() const {
  return membership_.is_alone() && trouble_.ok() &&
         std::ranges::none_of(projects_by_number_, [](const ServedProject* project) {
           return project->standing_by() || project->failing();
         });
}

Time Engine::Step() {
  CollectReports();
  if (trouble_.ok() || HasPassed(kRetryInterval, troubled_at_, store_.Now())) NoteOutcome(Work());
  NoteLoad();
  if (!trouble_.ok()) return troubled_at_ + kRetryInterval;
  if (sync_wanted_ ||
      std::ranges::any_of(projects_by_number_, &ServedProject::has_reports_to_write))
    return store_.Now();
  const Time next = std::min(NextDue(), NextRound());
  return back_pressure_.is_crowded() ? std::min(next, store_.Now() + kCrowdedInterval) : next;
}

void Engine::CollectReports() {
  // They leave one list as they enter another, so that a burst's are not held twice.
  for (auto reports = executor_.TakeReports(); !reports.empty(); reports.pop_front()) {
    Report& report = reports.front();
    MakeStorable(report);
    projects_by_number_.at(report.owner)->runs().Receive(std::move(report));
  }
}

void Engine::NoteOutcome(const Status& status) {
  if (status.ok() && !trouble_.ok()) hooks_.tell("the store works again");
  if (!status.ok() && trouble_.ok()) {
    hooks_.tell(fmt::format("store {}: {}; nothing starts until it works again", store_.name(),
                            MessageOf(status)));
  }
  trouble_ = status;
  sync_wanted_ |= containment_.TakeUpset();
  if (status.ok()) return heartbeat_.NoteProgress();
  troubled_at_ = store_.Now();
  sync_wanted_ = true;
  membership_.RequestHeartbeat();
}

Status Engine::Work() {
  const Time now = store_.Now();
  if (now < membership_.self().since) NoteDowntime();
  const bool on_the_beat =
      heartbeat_.TakeNews() || HasPassed(NextRound() - synced_at_, synced_at_, now);
  if (membership_.IsHeartbeatDue(now, on_the_beat)) {
    RETURN_IF_ERROR(membership_.Heartbeat(/*after_failure=*/!trouble_.ok()));
  }
  // Taking over a large project takes a while, so it waits for a gap between the ticks of others.
  if (on_the_beat || HasRoomForRound()) {
    for (ServedProject* project : projects_by_number_) {
      sync_wanted_ |=
          project->EndRest(now) || (project->version().has_news() && !project->resting());
    }
  }
  if (std::exchange(sync_wanted_, false) || on_the_beat) RETURN_IF_ERROR(Sync(on_the_beat));
  return Advance();
}

Status Engine::Advance() {
  std::vector<ServedProject*> sound, failing;
  sound.reserve(projects_.size());
  for (auto& [name, project] : projects_) (project.failing() ? failing : sound).push_back(&project);
  RETURN_IF_ERROR(TakeTurns(std::move(sound)));
  // These come last and by themselves, so that the others' commits need no second try.
  RETURN_IF_ERROR(TakeTurns(failing));
  sync_wanted_ |= !std::ranges::all_of(failing, &ServedProject::failing);
  return OkStatus();
}

// The projects take turns, a batch each, so that a large one holds up no small one. What is
// left of a long backlog is for the next step, which first takes in the runs that have ended.
Status Engine::TakeTurns(std::vector<ServedProject*> busy) {
  Time now = store_.Now();
  JointCommit commit(store_, hooks_, containment_);
  size_t fewest_runs = CountRuns();
  Time others_due = absl::InfiniteFuture();
  ApplyBackPressure();
  for (size_t batch = FirstBatch(); !busy.empty();) {
    RETURN_IF_ERROR(PageInSchedules(busy, store_.Now(), batch));
    std::vector<ServedProject*> led_by_others;
    for (ServedProject* project : busy) {
      if (!project->leading() && project->has_reports_to_write()) led_by_others.push_back(project);
      RETURN_IF_ERROR(commit.Add(*project, batch));
      if (commit.size() < batch) continue;
      RETURN_IF_ERROR(commit.Commit());
      batch = std::max(batch, std::min(batch * 4, kLargestBatch));
    }
    RETURN_IF_ERROR(commit.Commit());
    RETURN_IF_ERROR(RecordEnds(led_by_others));
    heartbeat_.NoteProgress();
    ApplyBackPressure();
    // If the clock has been set back, what was due no longer is.
    now = std::min(now, store_.Now());
    std::erase_if(busy, [&](const ServedProject* project) {
      if (project->HasWorkBy(now)) return false;
      others_due = std::min(others_due, project->NextDue());
      return true;
    });
    if (busy.empty() || others_due <= store_.Now()) break;
    const size_t runs = CountRuns();
    fewest_runs = std::min(fewest_runs, runs);
    if (runs - fewest_runs >= BackPressure::kMostWaiting) break;
  }
  return OkStatus();
}

void Engine::ApplyBackPressure() {
  const bool was_crowded = back_pressure_.is_crowded();
  back_pressure_.Review(executor_.CountWaiting());
  if (!was_crowded && !back_pressure_.is_crowded()) return;
  for (int owner = 0; ServedProject * project : projects_by_number_) {
    const bool defers = back_pressure_.Defers(owner++);
    if (project->scheduler()) project->scheduler()->DeferTicks(defers);
  }
}

Status Engine::PageInSchedules(Projects projects, Time now, size_t batch) {
  return containment_.Bisect(
      projects, [&](Projects some) { return ReadAddedSchedules(store_, some, now, batch); });
}

Status Engine::RecordEnds(Projects projects) {
  return containment_.Bisect(projects, [](Projects some) {
    const Status status = Launcher::RecordEnds(LaunchersOf(some));
    const bool is_its_own = !store::IsStoreFailure(status) && !store::IsOutOfDate(status);
    if (!status.ok() && some.size() == 1 && is_its_own) some.front()->HoldReports();
    return status;
  });
}

}  // namespace cronwright::engine
