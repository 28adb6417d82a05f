#include "runner/runner.h"

namespace cronwright::runner {
namespace {

// Starting a crowd a few at a time lets the first finish before the last take up memory.
constexpr int kStartsPerTurn = 32;

// With more runs than this under way, outcomes gather for a moment and share a commit.
constexpr size_t kCrowd = 64;
constexpr Duration kGathering = absl::Milliseconds(50);
constexpr int kGatheringsPerLogFlush = 5;

constexpr char kLostStore[] = "its server lost touch with the store";

}  // namespace

Runner::Runner(Options options) : options_(std::move(options)) {
  options_.surroundings.volatile_values = &volatile_values_;
  options_.surroundings.on_log = [this](RunId id) {
    logs_with_news_.push_back(id);
    PublishSoon();
  };
  thread_ = std::thread([this] { loop_.Wait(WindDown()).IgnoreError(); });
}

Runner::~Runner() {
  loop_.Post([this] { closing_.Cancel(absl::CancelledError()); });
  thread_.join();
}

io::Task<Status> Runner::WindDown() {
  (co_await io::Sleep(absl::Hours(24 * 365 * 100), closing_)).IgnoreError();
  contexts_.clear();
  co_return co_await chores_.Join();
}

void Runner::Start(std::vector<Launch> launches) {
  loop_.Post([this, launches = std::move(launches)]() mutable { Accept(std::move(launches)); });
}

void Runner::Stop(RunId id, RunStatus status, std::string reason) {
  loop_.Post([this, id, status, reason = std::move(reason)] {
    if (const auto run = runs_.find(id); run != runs_.end()) run->second->Stop(status, reason);
  });
}

void Runner::KeepRunningFor(Duration limit) {
  const auto before = run_until_.exchange(Steady::now() + absl::ToChronoMilliseconds(limit));
  if (before == Steady::time_point::max()) loop_.Post([this] { chores_.Start(Watch()); });
}

io::Task<Status> Runner::Watch() {
  while (true) {
    const Duration left = absl::FromChrono(run_until_.load() - Steady::now());
    if (left <= absl::ZeroDuration()) {
      for (const auto& [id, run] : runs_) run->Stop(RunStatus::kInterrupted, kLostStore);
    }
    CO_RETURN_IF_ERROR(co_await io::Sleep(std::max(left, kGathering), closing_));
  }
}

std::vector<Report> Runner::TakeReports() {
  const std::lock_guard lock(mutex_);
  return std::exchange(published_, {});
}

void Runner::Accept(std::vector<Launch> launches) {
  const bool expired = Steady::now() > run_until_.load();
  for (Launch& launch : launches) {
    const RunId id = launch.id;
    const std::shared_ptr<ProjectContext>& context = ContextFor(launch);
    auto run = std::make_unique<FlowRun>(std::move(launch), context, options_.surroundings);
    if (expired) run->Stop(RunStatus::kInterrupted, kLostStore);
    pending_.push_back(run.get());
    runs_[id] = std::move(run);
  }
  if (!std::exchange(starting_, true)) chores_.Start(StartPending());
}

const std::shared_ptr<ProjectContext>& Runner::ContextFor(const Launch& launch) {
  std::shared_ptr<ProjectContext>& context = contexts_[launch.project->name];
  if (!context || &context->project() != launch.project.get() ||
      &context->secrets() != launch.secrets.get()) {
    context = std::make_shared<ProjectContext>(launch.project, launch.secrets);
  }
  return context;
}

io::Task<Status> Runner::StartPending() {
  for (int started = 1; !pending_.empty(); ++started) {
    FlowRun& run = *pending_.front();
    pending_.pop_front();
    Perform(run);
    if (started % kStartsPerTurn == 0) co_await io::Yield();
  }
  starting_ = false;
  co_return OkStatus();
}

io::Detached Runner::Perform(FlowRun& run) {
  Outcome outcome = co_await run.Complete();
  if (options_.echo_outcomes) {
    options_.surroundings.out->Print(fmt::format(
        "{} {}/{} {} in {}{}{}", WriteInstant(run.fire_at()), run.project().name, run.flow().name,
        NameOf(outcome.status), WriteDuration(absl::Ceil(outcome.elapsed, absl::Milliseconds(1))),
        outcome.reason.empty() ? "" : ": ", outcome.reason));
  }
  unpublished_.push_back(run.TakeReport(std::move(outcome)));
  runs_.erase(unpublished_.back().id);
  if (runs_.size() < kCrowd) {
    Publish();
  } else {
    PublishSoon();
  }
}

void Runner::Publish() {
  if (unpublished_.empty()) return;
  const std::lock_guard lock(mutex_);
  if (published_.empty()) options_.waker->Ring();
  std::ranges::move(unpublished_, std::back_inserter(published_));
  unpublished_.clear();
}

void Runner::PublishSoon() {
  if (!std::exchange(publishing_, true)) chores_.Start(PublishWhileBusy());
}

io::Task<Status> Runner::PublishWhileBusy() {
  for (int round = 1; !unpublished_.empty() || !logs_with_news_.empty(); ++round) {
    CO_RETURN_IF_ERROR(co_await io::Sleep(kGathering, closing_));
    if (round % kGatheringsPerLogFlush == 0 || runs_.empty()) {
      for (RunId id : std::exchange(logs_with_news_, {})) {
        const auto run = runs_.find(id);
        if (run != runs_.end()) unpublished_.push_back(run->second->TakeReport(std::nullopt));
      }
    }
    Publish();
  }
  publishing_ = false;
  co_return OkStatus();
}

}  // namespace cronwright::runner
