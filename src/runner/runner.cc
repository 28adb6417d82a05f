#include "runner/runner.h"

#include <algorithm>

#include "io/process/command.h"
#include "io/process/kept_command.h"

namespace cronwright::runner {
namespace {

using namespace std::chrono_literals;

// With more runs than this under way, outcomes gather to share a commit, and leave the processors
// to the runs that have yet to start.
constexpr size_t kBurstSize = 64;
constexpr auto kGathering = 200ms;
// For a project that has few runs itself, whose next ones may be waiting for these outcomes.
constexpr auto kBriefGathering = 10ms;
// Then runs that are under way get the loop.
constexpr auto kTimeForStarts = 1ms;
constexpr auto kLogInterval = 250ms;
// A report takes far more memory than its place in the queue, so they are made as they are taken.
constexpr int kMostUntakenNews = 512;

// Ticks fall on whole seconds, and a commit of much log may take long enough to delay one.
bool IsNearWholeSecond(Time now) {
  const Duration into_second = (now - absl::UnixEpoch()) % absl::Seconds(1);
  return into_second > absl::Milliseconds(850) || into_second < absl::Milliseconds(50);
}

}  // namespace

Runner::Runner(Options options) : options_(std::move(options)) {
  options_.surroundings.volatile_values = &volatile_values_;
  options_.surroundings.end_command = io::process::EndKeptCommand;
  options_.surroundings.on_log = [this](RunId id) {
    logs_with_news_.push_back(id);
    alarms_->logs.Set(kLogInterval);
  };
  options_.surroundings.on_urgent_news = [this](RunId id) {
    if (urgent_news_.empty()) loop_.Post([this] { QueueNews(urgent_news_, /*is_urgent=*/true); });
    urgent_news_.push_back(id);
  };
  options_.surroundings.review_at = [this](RunId id, Steady::time_point at) {
    reviews_.emplace(at, id);
    alarms_->reviews.Set(at - Steady::now());
  };
  loop_.Post([this] { alarms_ = std::make_unique<Alarms>(*this); });
  thread_ = std::thread([this] { loop_.Run(); });
}

Runner::~Runner() {
  loop_.Post([this] {
    alarms_.reset();
    contexts_.clear();
    loop_.Stop();
  });
  thread_.join();
}

Runner::Alarms::Alarms(Runner& runner)
    : pace([&runner] {
        runner.pace_.Review();
        runner.StartSome();
      }),
      ring([&runner] { runner.options_.waker->Ring(); }),
      early_ring([&runner] { runner.options_.waker->Ring(); }),
      logs([&runner] { runner.QueueNews(runner.logs_with_news_, /*is_urgent=*/false); }),
      lease([&runner] { runner.CheckLease(); }),
      reviews([&runner] { runner.ReviewRests(); }),
      heartbeat([&runner] { runner.CheckHeartbeat(); }) {}

void Runner::Start(std::vector<Launch> launches) {
  {
    const std::lock_guard lock(waiting_mutex_);
    for (const Launch& launch : launches) ++waiting_[launch.owner];
  }
  loop_.Post([this, launches = std::move(launches)]() mutable {
    for (Launch& launch : launches) {
      const io::Tenant& tenant = TenantOf(launch);
      ++run_counts_[&tenant];
      pending_.Push(tenant, std::move(launch));
    }
    StartSome();
  });
}

LaunchCounts Runner::CountWaiting() {
  const std::lock_guard lock(waiting_mutex_);
  return waiting_;
}

void Runner::PrepareForCommands() { loop_.Post(io::process::PrepareForCommands); }

void Runner::Stop(RunId id, RunStatus status, std::string reason) {
  loop_.Post([this, id, status, reason = std::move(reason)] {
    if (const auto run = runs_.find(id); run != runs_.end()) {
      run->second->Stop(status, reason);
    } else if (!pending_.empty()) {
      early_stops_.try_emplace(id, Outcome{status, reason});
    }
  });
}

std::deque<Report> Runner::TakeReports() {
  const bool is_near_tick = IsNearWholeSecond(Now());
  std::deque<Report> reports = published_.Take(/*with_floods=*/!is_near_tick);
  if (untaken_news_.exchange(0) >= kMostUntakenNews) loop_.Post([this] { PublishNews(); });
  if (!published_.has_backlog()) return reports;
  if (is_near_tick) {
    loop_.Post([this] { alarms_->early_ring.Set(kBriefGathering); });
  } else {
    options_.waker->Ring();
  }
  return reports;
}

void Runner::StartSome() {
  // A run that ends at once comes back here.
  if (std::exchange(starting_, true)) return;
  const Steady::time_point until = Steady::now() + kTimeForStarts;
  while (!pending_.empty() && pace_.has_room() && Steady::now() < until) Begin(TakePending());
  starting_ = !pending_.empty() && pace_.has_room();
  if (pending_.empty()) return early_stops_.clear();
  if (starting_) {
    loop_.Post([this] {
      starting_ = false;
      StartSome();
    });
  }
  alarms_->pace.Set(1ms);
}

Launch Runner::TakePending() {
  Launch launch = pending_.Pop();
  const std::lock_guard lock(waiting_mutex_);
  if (--waiting_[launch.owner] == 0) waiting_.erase(launch.owner);
  return launch;
}

void Runner::Begin(Launch launch) {
  const RunId id = launch.id;
  const std::shared_ptr<ProjectContext>& context = ContextFor(launch);
  auto owned = std::make_unique<FlowRun>(std::move(launch), context, options_.surroundings);
  FlowRun& run = *owned;
  if (const auto stop = early_stops_.find(id); stop != early_stops_.end()) {
    run.Stop(stop->second.status, stop->second.reason.str());
  }
  CheckStore(run);
  if (is_leaving_) run.keeper().Leave();

  runs_[id] = &run;
  Perform(std::move(owned));
}

// Its frame lasts as long as the run, so all that is large stays out of it.
io::Detached Runner::Perform(std::unique_ptr<FlowRun> run) {
  const uint64_t ticket = pace_.Started();
  const Status status = co_await run->Complete();
  pace_.Ended(ticket);
  End(*run, status);
  if (!pending_.empty()) StartSome();
}

void Runner::End(FlowRun& run, const Status& status) {
  const RunId id = run.launch().id;
  runs_.erase(id);
  --run_counts_[&run.interruption().tenant()];
  if (run.is_left()) return Publish(run, run.TakeLeave(), /*is_urgent=*/true);

  Outcome outcome = run.OutcomeOf(status);
  if (options_.echo_outcomes) {
    options_.surroundings.out->Print(
        fmt::format("{} {}/{} {} in {}{}{}", WriteInstant(run.fire_at()), run.project().name,
                    run.flow().name, NameOf(outcome.status),
                    WriteDuration(absl::Ceil(outcome.elapsed, absl::Milliseconds(1))),
                    outcome.reason.empty() ? "" : ": ", outcome.reason.str()),
        run.project().name);
  }
  Report last = run.TakeReport(std::move(outcome));
  if (ProgressKeeper::Releases releases = run.keeper().TakeReleases(); !releases.empty()) {
    last.awaits_commit = true;
    releases_[id] = {last.sequence, std::move(releases)};
  }
  Publish(run, std::move(last));
}

const std::shared_ptr<ProjectContext>& Runner::ContextFor(const Launch& launch) {
  std::shared_ptr<ProjectContext>& context = contexts_[launch.project->name];
  if (!context || &context->project() != launch.project.get() ||
      &context->secrets() != launch.secrets.get()) {
    context = std::make_shared<ProjectContext>(launch.project, launch.secrets);
  }
  return context;
}

// The engine also takes reports whenever it wakes for a tick, so none decides on stale news.
void Runner::Publish(FlowRun& run, Report report, bool is_urgent) {
  const io::Tenant& tenant = run.interruption().tenant();
  published_.Push(tenant, std::move(report));
  if (is_urgent || runs_.size() + pending_.size() < kBurstSize) return options_.waker->Ring();
  if (run_counts_[&tenant] < kBurstSize) return alarms_->early_ring.Set(kBriefGathering);
  alarms_->ring.Set(kGathering);
}

void Runner::QueueNews(std::vector<RunId>& ids, bool is_urgent) {
  for (RunId id : std::exchange(ids, {})) {
    const auto run = runs_.find(id);
    if (run != runs_.end()) news_.Push(run->second->interruption().tenant(), {id, is_urgent});
  }
  PublishNews();
}

void Runner::PublishNews() {
  while (!news_.empty() && untaken_news_ < kMostUntakenNews) {
    const auto [id, is_urgent] = news_.Pop();
    const auto found = runs_.find(id);
    if (found == runs_.end() || found->second->keeper().is_parting()) continue;
    FlowRun& run = *found->second;
    Report report = run.TakeReport(std::nullopt);
    if (!report.log.empty() || report.log_tail || report.waiting_for || report.progress) {
      Publish(run, std::move(report), is_urgent);
      ++untaken_news_;
    }
    run.LeaveIfReady();
  }
  if (!news_.empty()) options_.waker->Ring();
}

}  // namespace cronwright::runner
