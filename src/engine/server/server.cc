#include "engine/server/server.h"

#include <chrono>
#include <thread>

#include <absl/time/clock.h>
#include <unistd.h>

#include "base/instants.h"
#include "base/text.h"
#include "base/zone_files.h"
#include "engine/server/heartbeat_thread.h"
#include "engine/server/unpacker.h"
#include "io/process/command.h"
#include "io/process_identity.h"

namespace cronwright::engine {
namespace {

using Steady = std::chrono::steady_clock;

// Waking this often is how a suspend or a step of the clock is noticed.
constexpr Duration kLongestWait = absl::Seconds(1);
constexpr Duration kBriefWait = absl::Milliseconds(20);
constexpr Duration kSmallestClockStep = absl::Seconds(2);

// A checkpoint must be over before the next tick.
constexpr Duration kTimeToTidy = absl::Milliseconds(400);

constexpr Duration kLongSleep = absl::Milliseconds(50);
constexpr Duration kWarmUp = absl::Microseconds(1800);

// To read added schedules, pass the fences, take ids and write the records, and one to spare.
constexpr int kRoundTripsAhead = 5;

// Other writers wait while the claims of a burst do.
constexpr Duration kLongestLead = absl::Milliseconds(300);
constexpr double kClaimTimeMargin = 1.25;

// A reload waits for a gap between ticks, but not for long.
constexpr Duration kReloadSlack = absl::Milliseconds(300);
constexpr Duration kMaxReloadDelay = absl::Seconds(2);

// Files that were rejected may load later as they are, as when a zone has been installed.
constexpr Duration kReloadRetryInterval = absl::Seconds(30);

// How long interrupted runs get to end, and their records to be written.
constexpr Duration kInterruptGrace = absl::Seconds(5);

StatusOr<ProjectPtr> LoadStored(ProjectFiles files, config::LoadOptions options, bool unpacks) {
  options.is_stored = true;
  options.unpacks = unpacks;
  config::Loaded loaded = config::LoadFiles(std::move(files), options);
  if (!loaded.project) return Invalid("{}", Trim(config::Render(loaded.diagnostics)));
  return std::move(loaded.project);
}

store::Replica Self(const ServerOptions& options) {
  store::Replica self{
      .name = ReplicaName(), .process = io::OwnProcessIdentity(), .since = options.since};
  for (const ServedPath& path : options.paths) self.projects.push_back(path.name);
  self.labels = options.labels;
  self.labels.try_emplace(kHostLabel, self.name.substr(0, self.name.rfind(':')));
  return self;
}

// The store goes by its last two readings of the clock.
Duration MeasureRoundTrip(store::Store& store) {
  for (int i = 0; i < 2; ++i) store.Refresh().IgnoreError();
  return store.round_trip();
}

}  // namespace

Server::Server(store::Store& store, ServerOptions options)
    : store_(store),
      options_(std::move(options)),
      out_(STDOUT_FILENO),
      err_(STDERR_FILENO),
      values_(options_.store_address),
      runner_(std::make_unique<runner::Runner>(
          runner::Runner::Options{.surroundings = {.run_ids = store.run_ids(),
                                                   .durable_values = &values_,
                                                   .out = &out_,
                                                   .err = &err_,
                                                   .echo_output = options_.echo,
                                                   .store_round_trip = MeasureRoundTrip(store)},
                                  .echo_outcomes = options_.echo,
                                  .waker = &waker_})),
      engine_(store, executor_, MakeHooks(), Self(options_)) {
  runner_->PrepareForCommands();
  for (const ServedPath& path : std::exchange(options_.paths, {})) {
    if (path.loaded.project) {
      engine_.Provide(path.loaded.project, path.version);
    } else {
      engine_.ExpectReloadProblem(path.name);
    }
    watched_.push_back({Reloader(path.path, options_.load, path.loaded, writers_), path.name});
  }
}

// A deployed version is ready once the files that it brings are in place.
StatusOr<ProjectPtr> Server::Install(ProjectFiles files) {
  ASSIGN_OR_RETURN(ProjectPtr project,
                   LoadStored(std::move(files), options_.load, /*unpacks=*/true));
  const ProjectFiles& loaded = project->files;
  if (!loaded.has_own_directory && project->directory == loaded.directory) return project;
  RETURN_IF_ERROR(Unpack(*project, options_.store_address));
  if (!loaded.has_own_directory) {
    Tell(fmt::format("{}: {} does not have the files that were deployed, so it runs in {}",
                     project->name, loaded.directory, project->directory));
  }
  return project;
}

Hooks Server::MakeHooks() {
  return {.load =
              [this](ProjectFiles files) {
                return LoadStored(std::move(files), options_.load, /*unpacks=*/false);
              },
          .install = [this](ProjectFiles files) { return Install(std::move(files)); },
          .load_secrets = options_.load_secrets,
          .has_exited = io::HasExitedHere,
          .tell = [this](std::string_view message) { Tell(message); },
          .wake = [this] { waker_.Ring(); },
          .await =
              [this](Time time) {
                claims_written_at_ = store_.Now();
                AwaitAwake(time);
              }};
}

void Server::Tell(std::string_view message) { err_.Print(fmt::format("cronwright: {}", message)); }

Status Server::Run() {
  std::optional<HeartbeatThread> heartbeat;
  if (const std::optional<store::Lease> lease = store_.lease()) {
    heartbeat.emplace(engine_.heartbeat(), options_.store_address, lease->heartbeat, waker_);
  }
  for (bool reloading = false; Signals::stops() == 0 && store_.CheckPlace().ok();
       reloading = Reload()) {
    Turn(reloading ? kBriefWait : kLongestWait);
  }
  // Another server may be making a new store there, and would run each tick as well.
  const Status place = store_.CheckPlace();
  const Status status =
      place.ok() ? Stop() : Failure("{}, so nothing can be recorded; stopping", MessageOf(place));
  out_.Flush(absl::Seconds(1));
  err_.Flush(absl::Seconds(1));
  return status;
}

void Server::Turn(Duration longest_wait) {
  if (store_.TakeWake()) engine_.Wake();
  const Time next = engine_.Step();
  if (!engine_.IsStartingBurst() && engine_.NextDue() > store_.Now() + kTimeToTidy) store_.Tidy();
  pruning_.Note(Signals::stops() == 0 && engine_.trouble().ok(), engine_.QuietUntil());
  options_.metrics->SetNoTickUntil(engine_.KnowsAllTicks() ? engine_.QuietUntil() : Time());
  options_.metrics->Beat(Signals::stops() > 0     ? Metrics::State::kStopping
                         : engine_.trouble().ok() ? Metrics::State::kServing
                                                  : Metrics::State::kStoreFailing);
  // PostgreSQL's notifications may have come in along with the replies.
  if (store_.TakeWake()) return engine_.Wake();

  options_.service_manager.Alive();
  const Time before = store_.Now();
  const Steady::time_point steady_before = Steady::now();
  const bool stopped = Signals::stops() > 0 && engine_.idle();
  if (!stopped) WaitUntil(std::min(next, before + longest_wait));
  const Duration passed = store_.Now() - before;
  if (passed > scheduler::kMaxLiveLateness ||
      passed - absl::FromChrono(Steady::now() - steady_before) > kSmallestClockStep) {
    engine_.NoteDowntime();
  }
}

// After a long sleep the processor, its caches and the disk are all slow to answer. So just before
// a tick the server wakes, makes the small commit that it owes now and then anyway, writes the
// claims, and waits out the rest awake.
void Server::WaitUntil(Time time) {
  const bool is_tick = time == engine_.NextDue();
  if (is_tick && store_.is_far()) return WaitToClaim(time, kRoundTripsAhead * store_.round_trip());
  if (const auto burst = is_tick ? engine_.CountComingBurst() : Engine::Burst(); burst.ticks > 0) {
    const Duration lead = time_per_claim_ * burst.weight * burst.ticks + kWarmUp;
    return WaitToClaim(time, std::min(lead, kLongestLead), burst);
  }
  const bool warms_up = is_tick && time - store_.Now() > kLongSleep;
  const Time wake_at = warms_up ? time - kWarmUp : time;
  waker_.Wait(wake_at - store_.Now(), {store_.wake_fd()});
  if (!warms_up || !Span{JustBefore(wake_at), time - kWarmUp / 2}.Contains(store_.Now())) return;
  if (--warm_ups_to_skip_ < 0) {
    engine_.Checkpoint();
    // Where a commit takes longer than this, it would only hold the tick up.
    warm_up_backoff_ = store_.Now() > time ? std::min(2 * warm_up_backoff_ + 1, 1000) : 0;
    warm_ups_to_skip_ = warm_up_backoff_;
  }
  if (store_.TakeWake()) engine_.Wake();
  if (engine_.NextDue() == time) engine_.ClaimAhead();
  AwaitAwake(time);
}

// Claims are written `lead` ahead, so that only their commit comes after the instant. That saves
// round trips to a far store, and for a burst a quarter or more of the processor time.
void Server::WaitToClaim(Time time, Duration lead, Engine::Burst burst) {
  waker_.Wait(time - lead - store_.Now(), {store_.wake_fd()});
  if (store_.TakeWake()) return engine_.Wake();
  const Time began = store_.Now();
  if (!Span{JustBefore(time - lead), time}.Contains(began)) return;
  const size_t most =
      std::min<size_t>(burst.ticks, (time - began) / (time_per_claim_ * burst.weight));
  engine_.ClaimAhead(most);
  if (most > burst.ticks / 8 && claims_written_at_ > began) {
    time_per_claim_ =
        std::clamp((claims_written_at_ - began) / most / burst.weight * kClaimTimeMargin,
                   absl::Microseconds(1), absl::Microseconds(100));
  }
  // For the projects that were left out, as they have runs under way.
  if (engine_.NextDue() == time) waker_.Wait(time - store_.Now(), {store_.wake_fd()});
}

// Gives up if the clock is set back.
void Server::AwaitAwake(Time time) {
  const Duration ahead = time - store_.Now();
  if (ahead > kWarmUp && ahead <= std::max(kLongestLead, kRoundTripsAhead * store_.round_trip())) {
    absl::SleepFor(ahead - kWarmUp / 2);
  }
  for (Duration left; (left = time - store_.Now()) > absl::ZeroDuration() && left <= kWarmUp;) {
    std::this_thread::yield();
  }
}

void Server::WatchZones() {
  const Time now = store_.Now();
  if (absl::AbsDuration(now - zones_checked_at_) < kLongestWait / 2) return;
  zones_checked_at_ = now;
  const std::vector<std::string> updated = RefreshZones();
  if (updated.empty()) return;
  Tell(fmt::format("tzdata has changed for {}", ListInWords(updated, "and")));
  engine_.NoteZonesUpdated();
}

// Returns whether a reload is under way.
bool Server::Reload() {
  const Time now = store_.Now();
  const bool has_room = engine_.NextDue() - now > kReloadSlack;
  // Looking at files is left for after the ticks that are due.
  if (engine_.NextDue() <= now) Turn(absl::ZeroDuration());
  WatchZones();
  const bool forced = Signals::TakeHangUp();
  if (forced) {
    engine_.RetryLoads();
    writers_.Forget();
  }
  writers_.Update();
  bool busy = false;
  for (Watched& watched : watched_) {
    const bool retries =
        watched.rejected_at && HasPassed(kReloadRetryInterval, *watched.rejected_at, now);
    if (retries) watched.rejected_at.reset();
    if (auto loaded = watched.reloader.Poll(forced || retries)) {
      if (!watched.pending) watched.pending_since = now;
      watched.pending = std::move(loaded);
    }
    const bool overdue = absl::AbsDuration(now - watched.pending_since) > kMaxReloadDelay;
    if (watched.pending && (has_room || overdue) && engine_.trouble().ok() && Apply(watched).ok()) {
      watched.pending.reset();
    }
    busy |= watched.pending || watched.reloader.busy();
  }
  return busy;
}

// Fails only where the store does, and is then tried again.
Status Server::Apply(Watched& watched) {
  const StatusOr<ProjectPtr>& project = *watched.pending;
  const StatusOr<Reloaded> reloaded =
      project.ok() ? options_.redeploy(**project, watched.project) : project.status();
  if (absl::IsInvalidArgument(reloaded.status())) {
    engine_.SetReloadProblem(
        watched.project,
        fmt::format("a reload was rejected, and the last good version runs on:\n{}",
                    MessageOf(reloaded.status())));
    watched.rejected_at = store_.Now();
    return OkStatus();
  }
  RETURN_IF_ERROR(reloaded.status());
  engine_.SetReloadProblem(watched.project, "");
  watched.rejected_at.reset();
  if (reloaded->version == 0) {
    Tell(fmt::format("{} is undeployed, so its changed files are left alone", watched.project));
    return OkStatus();
  }
  engine_.Provide(*project, reloaded->version);
  Tell(fmt::format("reloaded {} (version {})", watched.project, reloaded->version));
  for (const std::string& remark : reloaded->remarks) {
    Tell(fmt::format("{}: {}", watched.project, remark));
  }
  return OkStatus();
}

Status Server::Stop() {
  options_.service_manager.Stopping();
  engine_.BeginStopping();
  const auto wait_for_runs = [this](Duration limit, int stops) {
    const auto deadline = Steady::now() + absl::ToChronoMilliseconds(limit);
    do {
      Turn(kBriefWait);
    } while (!engine_.idle() && Steady::now() < deadline && Signals::stops() <= stops);
  };
  const bool leaves_runs = options_.leaves_runs && !Signals::was_interrupted();
  if (leaves_runs) executor_.LeaveRuns();
  if (!engine_.idle()) {
    Tell(fmt::format("stopping; {} have {} to finish, or until a second signal",
                     leaves_runs ? "runs that cannot be left to the next server" : "runs",
                     WriteDuration(options_.grace)));
  }
  wait_for_runs(options_.grace, 1);
  // Without the store no run can be left in order, but those at rest outlive this exit as they
  // would a crash.
  if (leaves_runs && !engine_.idle() && !engine_.trouble().ok() && !Signals::was_interrupted()) {
    return Failure("stopped without the store; the next server sees to the runs");
  }
  engine_.InterruptRuns("its server was stopped");
  const int stops = Signals::stops();
  // Their supervisors bound this: each command has its `stopGrace`.
  while (io::process::AreCommandsRunning() && Signals::stops() == stops) Turn(kBriefWait);
  wait_for_runs(kInterruptGrace, stops);
  engine_.Leave();
  if (engine_.idle()) return OkStatus();
  return Failure("stopped with runs not on record; the next server sees to them");
}

}  // namespace cronwright::engine
