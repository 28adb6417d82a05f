#include "operations/reports/why_added.h"

#include <algorithm>

namespace cronwright::operations {

const AddedSchedule* TimerDueAt(const store::ScheduleHistory& history, Time instant) {
  const auto found = std::ranges::find_if(
      history.versions.rbegin(), history.versions.rend(), [&](const AddedSchedule& one) {
        return one.at == instant && (one.state != AddedSchedule::State::kRemoved || one.due_at);
      });
  return found == history.versions.rend() ? nullptr : &*found;
}

std::optional<std::string> WhyAddedHasNoRecord(const ChosenSource& source, const StoredFlow& flow,
                                               Time instant, Time now, bool is_served) {
  const AddedSchedule* timer = TimerDueAt(*source.added, instant);
  if (timer && timer->state == AddedSchedule::State::kFired)
    return "it has fired, but its record has been pruned";
  if (timer && timer->state == AddedSchedule::State::kRemoved)
    return "it was removed or moved as it waited, so it will not run, and will be recorded as "
           "skipped";
  if (timer && !timer->pause.empty()) return "held until it is resumed: " + timer->pause;
  if (timer && (!flow.deployed || !flow.active))
    return "held while the flow is undeployed or inactive";
  if (instant > now) {
    if (timer) return "not yet due: that timer is still to come";
    for (const Pause& pause : source.added->pauses) {
      if (pause.span.Contains(instant))
        return "not yet due, and it will be skipped: " + pause.reason;
    }
    return std::nullopt;
  }
  if (!timer && instant <= source.added->accounted_through)
    return "due, but its record has been pruned";
  if (!is_served) return "due, but not yet on record: no server is running the project";
  return timer ? "due, and waiting in the store: for a free worker, its jitter or the end of the "
                 "flow's pause"
               : "due, and waiting in the store: for a free worker, its jitter or its own earlier "
                 "run";
}

std::string WhyAddedWasNotInForce(const ChosenSource& source, Time instant) {
  const auto when = [&](Time time) { return WriteLocalTime(time, source.zone); };
  const AddedSchedule& latest = source.latest();
  if (latest.state == AddedSchedule::State::kRemoved && instant > latest.span.until) {
    return fmt::format("{} was removed at {}", source.name, when(latest.span.until));
  }
  if (latest.is_timer())
    return fmt::format("{} is a timer for {}", source.name, when(latest.at.value_or(instant)));
  const Time first = source.added->versions.front().span.from;
  if (instant <= first) return fmt::format("{} was added at {}", source.name, when(first));
  for (const Span& dormant : source.added->dormant) {
    if (dormant.Contains(instant))
      return "the flow was undeployed or made inactive at " + when(dormant.from);
  }
  return fmt::format("{} was no schedule then", source.name);
}

}  // namespace cronwright::operations
