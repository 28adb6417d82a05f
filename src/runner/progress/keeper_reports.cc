// What progress goes into each report, and what follows from its commit.

#include <algorithm>
#include <iterator>

#include "runner/flow_run.h"
#include "runner/progress/keeper.h"

namespace cronwright::runner {
namespace {

using ProgressKind = Progress::Kind;

// Once a log is past its head, the cursor holds all of its tail.
constexpr auto kTailInterval = std::chrono::seconds(4);

constexpr char kCutOff[] = "it was cut off beyond its last progress";

}  // namespace

int ProgressKeeper::entry() const {
  return launch_.entry ? static_cast<int>(launch_.entry - launch_.flow->entries.data()) : -1;
}

bool ProgressKeeper::needs_state(const Report& report) const {
  if (is_state_due_) return true;
  if (!is_stale_) return false;
  if (is_ready_to_part() || (is_calm() && has_ripe_rest())) return true;
  // Going on from the stored state would log these lines again.
  return (kind_ == ProgressKind::kAtRest && !report.log.empty()) || !releases_.empty();
}

Progress ProgressKeeper::MakeProgress(ProgressKind kind) {
  const std::vector<std::string>& secrets = reporter_.secrets().read();
  StatusOr<std::string> state = Failure(kCutOff);
  if (root_.is_torn()) {
    state = Failure("an internal error left its progress incomplete");
  } else if (kind != ProgressKind::kNone) {
    state = WriteSnapshot({variables_.PeekEvent(), reporter_.waited(), root_.Capture(), secrets});
  }
  if (state.ok()) {
    return {.kind = kind,
            .entry = entry(),
            .state = *std::move(state),
            .has_secrets = !secrets.empty()};
  }
  return {.entry = entry(), .state = "", .obstacle = std::string(MessageOf(state.status()))};
}

void ProgressKeeper::AddCursor(Progress& progress, Sent& sent) {
  sent.rests = inherited_rests_;
  for (const auto& [number, rest] : rests_) {
    // A command that nobody could go on with had better end with its server.
    rest->is_named |= progress.kind == ProgressKind::kAtRest;
    if (!rest->is_named) continue;
    Rest::Saved& saved = sent.rests[number] = {};
    if (!rest->options) continue;
    saved = {rest->options->command, rest->options->cursor()};
  }
  progress.has_commands = std::ranges::any_of(
      sent.rests, [](const auto& rest) { return !rest.second.command.empty(); });
  progress.cursor = WriteCursor({reporter_.log().Save(), sent.rests});
  next_tail_at_ = Steady::now() + kTailInterval;
}

void ProgressKeeper::Fill(Report& report) {
  if (!surroundings_.keeps_progress) return;
  if (report.outcome) return FillLast(report);
  Progress progress;
  Sent sent{.sequence = report.sequence};
  const bool parts = is_ready_to_part();
  if (needs_state(report)) {
    const bool rests = is_calm() && (parts || !rests_.empty());
    const bool resumes = rests || launch_.flow->policy->on_interrupt == OnInterrupt::kResume;
    progress = MakeProgress(rests && survive() > absl::ZeroDuration() ? ProgressKind::kAtRest
                            : resumes                                 ? ProgressKind::kResumable
                                                                      : ProgressKind::kNone);
    kind_ = progress.kind;
    state_sequence_ = report.sequence;
    is_stale_ = is_state_due_ = false;
    sent.releases = std::exchange(releases_, {});
    waiters_.WakeAll();
  } else if (kind_ == ProgressKind::kAtRest && !is_stale_ &&
             (!report.log.empty() ||
              (reporter_.log().has_new_tail() && (parts || Steady::now() >= next_tail_at_)))) {
    progress = {.kind = *kind_, .entry = entry()};
  } else if (!parts) {
    return;
  }
  sent.is_at_rest = kind_ == ProgressKind::kAtRest;
  is_surely_at_rest_ &= sent.is_at_rest;
  is_parting_ = parts && sent.is_at_rest;
  // Its progress is too large, so it makes what it can of the time that is left.
  if (parts && !sent.is_at_rest) is_leaving_ = false;
  if (parts) waiters_.WakeAll();
  if (!progress.state && progress.kind == ProgressKind::kNone) return;

  AddCursor(progress, sent);
  report.progress = std::make_shared<const Progress>(std::move(progress));
  report.awaits_commit = true;
  unconfirmed_.push_back(std::move(sent));
}

void ProgressKeeper::FillLast(Report& report) {
  const RunStatus status = report.outcome->status;
  if (status == RunStatus::kSucceeded) return;
  Progress progress{.kind = ProgressKind::kResumable, .entry = entry(), .state = ""};
  if (hands_on_) {
    const Progress& inherited = launch_.inheritance->progress;
    progress.kind = std::min(inherited.kind, ProgressKind::kResumable);
    progress.state = inherited.state;
    progress.obstacle = inherited.obstacle;
    progress.has_secrets = inherited.has_secrets;
  } else if (root_.has_done() && !is_nothing_done_) {
    progress = MakeProgress(ProgressKind::kResumable);
  } else if (!kind_ && !launch_.inheritance && status != RunStatus::kInterrupted) {
    return;  // no progress says the same
  }
  report.progress = std::make_shared<const Progress>(std::move(progress));
}

void ProgressKeeper::Confirm(int sequence) {
  confirmed_sequence_ = std::max(confirmed_sequence_, sequence);
  const auto end = std::ranges::upper_bound(unconfirmed_, sequence, {}, &Sent::sequence);
  const std::vector<Sent> stored(std::make_move_iterator(unconfirmed_.begin()),
                                 std::make_move_iterator(end));
  unconfirmed_.erase(unconfirmed_.begin(), end);
  if (stored.empty()) return;
  if (unconfirmed_.empty()) unconfirmed_.shrink_to_fit();
  is_surely_at_rest_ =
      stored.back().is_at_rest && std::ranges::all_of(unconfirmed_, &Sent::is_at_rest);
  for (const auto& [number, saved] : stored.back().rests) {
    const auto rest = rests_.find(number);
    if (rest == rests_.end() || !rest->second->options) continue;
    rest->second->options->on_stored(saved.cursor);
  }
  for (const Sent& sent : stored) {
    for (const auto& release : sent.releases) release();
  }
  waiters_.WakeAll();
}

ProgressKeeper::Releases ProgressKeeper::TakeReleases() {
  for (Sent& sent : unconfirmed_) std::ranges::move(sent.releases, std::back_inserter(releases_));
  return std::move(releases_);
}

}  // namespace cronwright::runner
