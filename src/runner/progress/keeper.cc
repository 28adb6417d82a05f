// When steps may go on, and when progress is called for.

#include "runner/progress/keeper.h"

#include <algorithm>

#include "runner/flow_run.h"

namespace cronwright::runner {
namespace {

using Reach = Block::Reach;

// A run that only has quick steps left may as well finish. A turn is half a millisecond.
constexpr int kTurnsBeforeHold = 200;

// Leaves time for the commit and its confirmation, so that a rest of a second outlives a crash.
std::chrono::microseconds RipeAfter(Duration round_trip) {
  constexpr int kTripsPerCommit = 12;
  return absl::ToChronoMicroseconds(
      std::max(absl::Milliseconds(750) - kTripsPerCommit * round_trip, absl::Milliseconds(250)));
}

}  // namespace

ProgressKeeper::ProgressKeeper(const Launch& launch, const Surroundings& surroundings,
                               RunReporter& reporter, RunVariables& variables,
                               const io::Cancellation& stop)
    : launch_(launch),
      surroundings_(surroundings),
      reporter_(reporter),
      variables_(variables),
      stop_(stop) {}

Duration ProgressKeeper::survive() const {
  return surroundings_.keeps_progress ? launch_.flow->policy->survive : absl::ZeroDuration();
}

Status ProgressKeeper::TakeUp(const Inheritance& inheritance) {
  if (!inheritance.is_same_record) return OkStatus();
  kind_ = inheritance.progress.kind;
  ASSIGN_OR_RETURN(Cursor cursor, ReadCursor(inheritance.progress.cursor));
  reporter_.log().Restore(cursor.log);
  inherited_rests_ = std::move(cursor.rests);
  if (!inherited_rests_.empty()) last_rest_ = inherited_rests_.rbegin()->first;
  if (kind_ != Progress::Kind::kAtRest) return Failure("a step was in doubt");
  is_stale_ = false;
  is_surely_at_rest_ = true;
  return OkStatus();
}

void ProgressKeeper::Adopt(const Snapshot& snapshot) {
  root_.Adopt(snapshot.root);
  variables_.set_event(snapshot.event);
  if (launch_.inheritance->is_same_record) reporter_.set_waited(snapshot.waited);
}

bool ProgressKeeper::must_write(Reach reach) const {
  if (kind_ == Progress::Kind::kAtRest) return true;
  if (reach != Reach::kOutside || !surroundings_.keeps_progress) return false;
  return kind_ == Progress::Kind::kResumable ||
         launch_.flow->policy->on_interrupt == OnInterrupt::kResume;
}

bool ProgressKeeper::is_guarded(Reach reach) const {
  return must_write(reach) || is_state_due_ || confirmed_sequence_ < state_sequence_ ||
         (is_leaving_ && reach == Reach::kOutside);
}

io::Task<Status> ProgressKeeper::Admit(Walk& walk, Reach reach, io::Cancellation& cancellation) {
  if (reach == Reach::kOutside || must_write(reach)) {
    CO_RETURN_IF_ERROR(co_await Hold(cancellation));
  }
  // From here on, so that no progress at rest can slip in behind the one that it waits for.
  BeginAct(walk);
  if (must_write(reach) && !std::exchange(is_state_due_, true)) {
    surroundings_.on_urgent_news(launch_.id);
  }
  // Not for any later state, or busy branches could keep it waiting for ever.
  while (is_state_due_) CO_RETURN_IF_ERROR(co_await waiters_.Wait(cancellation));
  for (const int needed = state_sequence_; confirmed_sequence_ < needed;) {
    CO_RETURN_IF_ERROR(co_await waiters_.Wait(cancellation));
  }
  co_return cancellation.status();
}

void ProgressKeeper::BeginAct(Walk& walk) {
  if (!std::exchange(walk.is_acting, true)) ++acting_;
  is_stale_ = true;
}

void ProgressKeeper::EndAct(Walk& walk) {
  if (!std::exchange(walk.is_acting, false)) return;
  if (--acting_ == 0) Review();
}

bool ProgressKeeper::should_hold() {
  return is_leaving_ && ++turns_since_leave_ > kTurnsBeforeHold;
}

io::Task<Status> ProgressKeeper::Hold(io::Cancellation& cancellation) {
  Status status;
  ++held_;
  // A run that has been stopped is not left, and may have cleaning up to do.
  while (status.ok() && is_leaving_ && !stop_.cancelled()) {
    Review();
    status = co_await waiters_.Wait(cancellation);
  }
  --held_;
  co_return status;
}

std::unique_ptr<Rest> ProgressKeeper::BeginRest(Walk& walk,
                                                std::unique_ptr<Rest::Options> options) {
  auto rest = std::make_unique<Resting>(*this, walk, std::move(options));
  int64_t& number = walk.step().rest;
  rest->is_named = inherited_rests_.erase(number) > 0;
  if (!rest->is_named) {
    number = ++last_rest_;
    rest->ripe_at = Steady::now() + RipeAfter(surroundings_.store_round_trip);
    is_stale_ = true;
  }
  rests_[rest->number = number] = rest.get();
  if (std::exchange(walk.is_acting, false)) --acting_;
  Review();
  return rest;
}

void ProgressKeeper::EndRest(Resting& rest) {
  rests_.erase(rest.number);
  rest.walk.step().rest = 0;
  is_stale_ = true;
  if (!rest.options) return;
  BeginAct(rest.walk);
  if (!rest.is_named) return rest.options->on_released();
  releases_.push_back(std::move(rest.options->on_released));
}

const Rest::Saved* ProgressKeeper::TakenUp(Walk& walk) const {
  const auto found = inherited_rests_.find(walk.is_at_rest() ? walk.step().rest : 0);
  return found != inherited_rests_.end() ? &found->second : nullptr;
}

std::vector<std::string> ProgressKeeper::AbandonedCommands() const {
  std::vector<std::string> commands;
  for (const auto& [number, rest] : inherited_rests_) {
    if (!rest.command.empty()) commands.push_back(rest.command);
  }
  return commands;
}

bool ProgressKeeper::has_ripe_rest() const {
  return !rests_.empty() && rests_.begin()->second->ripe_at <= Steady::now();
}

bool ProgressKeeper::is_ready_to_part() const {
  return is_leaving_ && is_calm() && (held_ > 0 || !rests_.empty());
}

void ProgressKeeper::Review() {
  if (!surroundings_.keeps_progress || is_parting()) return;
  if (is_ready_to_part()) return surroundings_.on_urgent_news(launch_.id);
  if (rests_.empty() || !is_stale_) return;
  if (has_ripe_rest()) return reporter_.NoteNews();
  if (std::exchange(is_review_set_, true)) return;
  surroundings_.review_at(launch_.id, rests_.begin()->second->ripe_at);
}

void ProgressKeeper::NoteReviewTime() {
  is_review_set_ = false;
  if (has_ripe_rest() && is_stale_) return surroundings_.on_urgent_news(launch_.id);
  Review();
}

void ProgressKeeper::Leave() {
  is_leaving_ = survive() > absl::ZeroDuration();
  Review();
}

void ProgressKeeper::NoteStop() {
  is_stale_ = true;
  waiters_.WakeAll();
  if (std::exchange(is_parting_, false)) surroundings_.on_urgent_news(launch_.id);
}

bool ProgressKeeper::can_be_left() const {
  return is_parting() && is_surely_at_rest_ && !stop_.cancelled();
}

}  // namespace cronwright::runner
