// What keeps queued runs from starting however many slots are free: a pause, the wait for a
// flow that a reload has removed, and for timers an undeploy.

#include <algorithm>

#include "base/instants.h"
#include "scheduler/scheduler.h"
#include "scheduler/wording.h"

namespace cronwright::scheduler {
namespace {

constexpr char kPauseToEnd[] = "the pause to end";
constexpr char kFlowToReturn[] = "its flow, which a reload has removed";
constexpr char kNextDeploy[] = "its project to be deployed again";

// So that pausing a large backfill holds up no tick.
constexpr size_t kWaitsPerCommit = 500;

const Pause* PauseOver(const Job& job, Time now) {
  const Pause* pause = job.flow->PauseAt(JustAfter(now));
  if (!pause || job.record.kind == RunKind::kAlert) return nullptr;
  return job.record.asked_at >= pause->span.from ? nullptr : pause;
}

Time EndOf(const Pause& pause) { return pause.span.until + absl::Microseconds(1); }

}  // namespace

void Scheduler::SetPauses(std::vector<Pause> pauses) {
  for (FlowState& flow : flows_) {
    if (!std::exchange(flow.pauses, {}).empty()) review_holds_at_ = absl::InfinitePast();
  }
  if (!pauses.empty()) review_holds_at_ = absl::InfinitePast();
  for (Pause& pause : pauses) {
    const auto flow = flows_by_id_.find(pause.flow_id);
    if (flow != flows_by_id_.end()) flow->second->pauses.push_back(std::move(pause));
  }
}

// Takes a job that is in no queue. Returns whether it is now held or skipped.
bool Scheduler::HoldBack(const JobPtr& job, Time now) {
  // A timer has no next tick to go on from, so it is held rather than skipped.
  const bool is_tick =
      (job->is_live() || job->record.kind == RunKind::kCatchUp) && !job->record.is_timer();
  const Pause* pause = PauseOver(*job, now);
  const FlowState& flow = *job->flow;
  if (is_tick && pause) {
    Skip(job, nullptr, pause->reason);
  } else if (project_->name.empty() && job->record.is_timer() && job->record.attempt == 1) {
    // The project is undeployed. Its timers lie dormant, also one that has got as far as a record.
    job->phase = Job::Phase::kHeld;
    SayWaitingFor(job, kNextDeploy);
  } else if (flow.IsAwaited(now) || (pause && flow.definition)) {
    job->phase = Job::Phase::kHeld;
    SayWaitingFor(job, flow.definition ? kPauseToEnd : kFlowToReturn);
    review_holds_at_ =
        std::min(review_holds_at_, flow.definition ? EndOf(*pause) : *flow.stored.awaited_until);
  } else if (is_tick && !flow.definition && flow.stored.awaited_until) {
    Skip(job, nullptr, kFlowRemovedReason);
  } else {
    const RareText& waited_for = job->record.waiting_for;
    if (waited_for == kPauseToEnd || waited_for == kFlowToReturn || waited_for == kNextDeploy)
      SayWaitingFor(job, "");
    return false;
  }
  return true;
}

void Scheduler::SayWaitingFor(const JobPtr& job, std::string_view what) {
  if (job->record.waiting_for == what) return;
  job->record.waiting_for = what;
  if (!job->changed) unrecorded_waits_.push_back(job);
}

void Scheduler::RecordWaits() {
  for (size_t i = 0; i < kWaitsPerCommit && !unrecorded_waits_.empty(); ++i) {
    const JobPtr job = std::move(unrecorded_waits_.front());
    unrecorded_waits_.pop_front();
    // Any other has been written since.
    if (job->phase != Job::Phase::kActive && job->phase != Job::Phase::kDone)
      decisions_.Change(job);
  }
}

void Scheduler::ReviewHolds(Time now) {
  if (now < review_holds_at_) return;
  review_holds_at_ = absl::InfiniteFuture();
  // A flow that is paused needs no replica.
  if (!labelled_flows_.empty()) review_placement_at_ = absl::InfinitePast();
  for (const FlowState& flow : flows_) {
    for (const Pause& pause : flow.pauses) {
      // By a clock that is ahead of this one, or has stepped back since.
      if (pause.span.from > now) review_holds_at_ = std::min(review_holds_at_, pause.span.from);
    }
  }
  for (const auto& [id, job] : open_) {
    if (job->phase == Job::Phase::kActive || job->phase == Job::Phase::kDone) continue;
    // A pause applies to it only at its release.
    if (job->phase == Job::Phase::kFollowing) continue;
    if (job->phase != Job::Phase::kHeld && !PauseOver(*job, now)) continue;
    admission_.Release(job);
    Queue(job, now);
  }
}

}  // namespace cronwright::scheduler
