// The runner's part in runs that outlive their server, and in those that must not.

#include <algorithm>

#include "io/process/command.h"
#include "runner/runner.h"

namespace cronwright::runner {
namespace {

// Other replicas free the slots of a server that has lost the store soon after its lease ends.
constexpr Duration kGraceWithoutLease = absl::Seconds(2);

constexpr char kLostStore[] = "its server lost touch with the store";

}  // namespace

void Runner::Confirm(RunId id, int sequence) {
  loop_.Post([this, id, sequence] {
    if (const auto run = runs_.find(id); run != runs_.end()) {
      run->second->keeper().Confirm(sequence);
      return run->second->LeaveIfReady();
    }
    const auto ended = releases_.find(id);
    if (ended == releases_.end() || sequence < ended->second.first) return;
    for (const auto& release : ended->second.second) release();
    releases_.erase(ended);
  });
}

void Runner::LeaveRuns() {
  loop_.Post([this] {
    if (std::exchange(is_leaving_, true)) return;
    for (const auto& [id, run] : runs_) run->keeper().Leave();
  });
}

void Runner::ReviewRests() {
  while (!reviews_.empty() && reviews_.begin()->first <= Steady::now()) {
    const auto run = runs_.find(reviews_.extract(reviews_.begin()).mapped());
    if (run != runs_.end()) run->second->keeper().NoteReviewTime();
  }
  if (reviews_.empty()) return;
  // Each rest comes due once, and many runs may as well share a turn.
  alarms_->reviews.Set(std::max<Steady::duration>(reviews_.begin()->first - Steady::now(),
                                                  std::chrono::milliseconds(10)));
}

void Runner::KeepRunningFor(Duration limit) {
  run_until_ = Steady::now() + absl::ToChronoMilliseconds(limit);
  loop_.Post([this] { CheckLease(); });
}

void Runner::CheckLease() {
  const auto left = run_until_.load() - Steady::now();
  if (left > Steady::duration::zero()) return alarms_->lease.Set(left);
  for (const auto& [id, run] : runs_) CheckStore(*run);
  io::process::StopCommandsWithin(kGraceWithoutLease);
}

void Runner::NoteHeartbeat(Duration age) {
  io::process::NoteHeartbeat(age);
  heartbeat_at_ = Steady::now() - absl::ToChronoMicroseconds(age);
  loop_.Post([this] { CheckHeartbeat(); });
}

// Goes through the runs only when one may be due, so that a heartbeat costs the same for any
// number.
void Runner::CheckHeartbeat() {
  const Steady::time_point beat = heartbeat_at_;
  if (beat == Steady::time_point::max() || !alarms_) return;
  const Duration age = absl::FromChrono(Steady::now() - beat);
  Duration next = shortest_survive_;
  if (age >= next) {
    next = absl::InfiniteDuration();
    for (const auto& [id, run] : runs_) {
      CheckStore(*run);
      if (run->keeper().survive() > age) next = std::min(next, run->keeper().survive());
    }
  }
  alarms_->heartbeat.Clear();
  alarms_->heartbeat.Set(absl::ToChronoMicroseconds(std::min(next - age, absl::Hours(1))));
}

void Runner::CheckStore(FlowRun& run) {
  const Duration survive = run.keeper().survive();
  const Steady::time_point now = Steady::now();
  if (survive == absl::ZeroDuration()) {
    if (now >= run_until_.load()) run.Stop(RunStatus::kInterrupted, kLostStore);
    return;
  }
  if (survive < shortest_survive_) {
    shortest_survive_ = survive;
    loop_.Post([this] { CheckHeartbeat(); });
  }
  const Steady::time_point beat = heartbeat_at_;
  if (beat > now || absl::FromChrono(now - beat) < survive) return;
  run.Stop(RunStatus::kInterrupted, fmt::format("{} for longer than its `survive` of {}",
                                                kLostStore, WriteDuration(survive)));
}

}  // namespace cronwright::runner
