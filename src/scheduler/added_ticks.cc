#include "scheduler/added_ticks.h"

#include <algorithm>

#include "base/instants.h"
#include "scheduler/downtime.h"
#include "scheduler/wording.h"

namespace cronwright::scheduler {
namespace {

using AddedFate = AddedTicks::Fate;
using GapKind = ScheduleGap::Kind;

constexpr char kRemovedBeforeTurn[] = "the schedule was removed before its turn came";
constexpr char kTimerGivenUp[] = "the timer was removed or moved before its turn came";

bool AppliesTo(const ScheduleGap& gap, const FlowState& flow) {
  return gap.flow_id == 0 || gap.flow_id == flow.stored.id;
}

// Dormancy comes before all else, and a copy before downtime.
const ScheduleGap* GapAt(const AddedFacts& facts, Time tick) {
  const ScheduleGap* found = nullptr;
  for (const ScheduleGap& gap : facts.gaps) {
    if (!AppliesTo(gap, facts.flow) || !gap.span.Contains(tick)) continue;
    if (gap.kind == GapKind::kDormant) return &gap;
    if (!found || gap.kind == GapKind::kCopied) found = &gap;
  }
  return found;
}

// Up to when the same gaps, and with `of_pauses` the same pauses, hold as at `tick`.
Time SameUntil(const AddedFacts& facts, Time tick, bool of_pauses) {
  Time until = absl::InfiniteFuture();
  const auto note = [&](Span span) {
    if (tick <= span.until) until = std::min(until, tick <= span.from ? span.from : span.until);
  };
  for (const ScheduleGap& gap : facts.gaps) {
    if (AppliesTo(gap, facts.flow)) note(gap.span);
  }
  for (size_t i = 0; of_pauses && i < facts.flow.pauses.size(); ++i)
    note(facts.flow.pauses[i].span);
  return until;
}

class AddedSplitter {
 public:
  AddedSplitter(const AddedSchedule& schedule, const AddedFacts& facts,
                std::vector<AddedTicks>& ticks)
      : schedule_(schedule), facts_(facts), ticks_(ticks), cursor_(schedule.through) {}

  Time Split() {
    std::optional<Time> tick = schedule_.ticks->Next(cursor_);
    if (!tick || schedule_.ReadyAt(*tick) > facts_.now) return cursor_;
    // Any later tick may have its jitter yet to wait out.
    const Time until =
        std::min(schedule_.span.until, std::max(*tick, facts_.now - schedule_.jitter));
    for (; tick && *tick <= until; tick = schedule_.ticks->Next(cursor_)) Step(*tick, until);
    return cursor_;
  }

 private:
  void Step(Time tick, Time until) {
    const FlowState& flow = facts_.flow;
    const ScheduleGap* gap = GapAt(facts_, tick);
    until = std::min(until, SameUntil(facts_, tick, /*of_pauses=*/!gap));
    const Pause* pause = flow.PauseAt(tick);
    if (!pause) pause = flow.PauseAt(JustAfter(facts_.now));
    if (gap && gap->kind == GapKind::kDormant) {
      ticks_.push_back({.fate = AddedFate::kDormant});
      cursor_ = until;
    } else if (!schedule_.pause.empty()) {
      Pass(tick, until, AddedFate::kSkipped, schedule_.pause);
    } else if (schedule_.state == AddedSchedule::State::kRemoved || !flow.definition) {
      Pass(tick, until, AddedFate::kSkipped, kRemovedBeforeTurn);
    } else if (gap && gap->kind == GapKind::kCopied) {
      Pass(tick, until, AddedFate::kMissed, kCopiedReason).outage_end = gap->span.until;
    } else if (gap) {
      CatchUpOn(gap->span, until);
    } else if (pause) {
      Pass(tick, until, AddedFate::kSkipped, pause->reason);
    } else if (facts_.busy_until > tick) {
      const bool skips = flow.policy().overlap == Overlap::kSkip;
      Pass(tick, std::min(until, JustBefore(*facts_.busy_until)),
           skips ? AddedFate::kSkipped : AddedFate::kDropped,
           skips ? "its previous run was still going" : kEarlierTickWaits);
    } else if (has_one_waiting_) {
      Pass(tick, until, AddedFate::kDropped, kEarlierTickWaits);
    } else {
      ticks_.push_back({.first = tick, .last = cursor_ = tick});
      has_one_waiting_ =
          tick <= facts_.waited_through || facts_.now - tick > kMaxLiveLateness + schedule_.jitter;
    }
  }

  AddedTicks& Pass(Time first, Time until, AddedFate fate, std::string reason) {
    const TickSet& set = *schedule_.ticks;
    const int64_t count = set.Count(std::exchange(cursor_, until), until);
    const Time last = count > 1 ? *set.Previous(JustAfter(until)) : first;
    return ticks_.emplace_back(AddedTicks{fate, first, last, count, std::move(reason)});
  }

  // The window counts back from the downtime's end, so no tick is missed for having waited since.
  void CatchUpOn(Span downtime, Time until) {
    const CatchUp& catch_up = schedule_.catch_up;
    const Pause* paused_now = facts_.flow.PauseAt(JustAfter(facts_.now));
    for (const Stretch& stretch : SplitDowntime(*schedule_.ticks, {cursor_, until}, catch_up,
                                                downtime.until, {}, facts_.flow.pauses)) {
      AddedTicks& added = ticks_.emplace_back(
          AddedTicks{AddedFate::kCatchUp, stretch.first, stretch.last, stretch.count});
      const bool runs = stretch.fate == Stretch::Fate::kRun;
      if (const Pause* pause = runs ? paused_now : stretch.pause) {
        added.fate = AddedFate::kSkipped;
        added.reason = pause->reason;
      } else if (!runs) {
        added.fate = AddedFate::kMissed;
        added.reason = MissedReason(downtime, schedule_.ticks->timetables.front().zone(), catch_up,
                                    stretch.fate == Stretch::Fate::kTooMany);
        added.outage_end = downtime.until;
      }
    }
    cursor_ = until;
  }

  const AddedSchedule& schedule_;
  const AddedFacts& facts_;
  std::vector<AddedTicks>& ticks_;
  Time cursor_;
  bool has_one_waiting_ = false;
};

}  // namespace

Time SplitAddedTicks(const AddedSchedule& schedule, const AddedFacts& facts,
                     std::vector<AddedTicks>& ticks) {
  return AddedSplitter(schedule, facts, ticks).Split();
}

AddedTicks FateOfTimer(const AddedSchedule& timer, const AddedFacts& facts) {
  const Time at = *timer.at;
  if (timer.state != AddedSchedule::State::kListed || !facts.flow.definition) {
    return {AddedFate::kSkipped, at, at, 1, kTimerGivenUp};
  }
  const ScheduleGap* gap = GapAt(facts, at);
  // A timer may be put a little after its instant.
  if (gap && gap->span.until < timer.put_at) gap = nullptr;
  if (gap && gap->kind == GapKind::kCopied) {
    return {AddedFate::kMissed, at, at, 1, kCopiedReason, gap->span.until};
  }
  // What kept it from firing, other than its wait for a worker.
  Time held_until = gap ? gap->span.until : absl::InfinitePast();
  if (const Pause* pause = facts.flow.PauseAt(at); pause && pause->span.until - at > kMaxTimerAge)
    held_until = std::max(held_until, pause->span.until);
  if (timer.span.from - at > kMaxTimerAge) held_until = std::max(held_until, timer.span.from);
  const CatchUp& catch_up = timer.catch_up;
  if (held_until < at || (catch_up.max > 0 && held_until - at < catch_up.window)) {
    return {gap ? AddedFate::kCatchUp : AddedFate::kLive, at, at};
  }
  const bool was_down = gap && gap->kind == GapKind::kDowntime && gap->span.until == held_until;
  return {AddedFate::kMissed,
          at,
          at,
          1,
          was_down ? MissedReason(gap->span, facts.flow.zone(), catch_up, /*inside_window=*/false)
                   : "it was paused or dormant for longer than its catchUp allows",
          held_until};
}

}  // namespace cronwright::scheduler
