#include "scheduler/backlog.h"

#include <algorithm>
#include <limits>

#include "base/instants.h"

namespace cronwright::scheduler {
namespace {

// So many ticks of a flow leave the store before a worker is free. With a few schedules, each tick
// is then on record as it falls due. Timers stay, where a pause, a move or an undeploy finds them.
constexpr int64_t kQueuedAhead = 64;

// Each is held in memory until its delay is over, so past this the flow's new ticks wait.
constexpr int64_t kMaxDelayedRetries = 50'000;

constexpr size_t kFlowsPerPage = 1024;
constexpr size_t kLeastPerFlow = 4;
constexpr int64_t kAnyNumber = std::numeric_limits<int32_t>::max();

int64_t FreeWorkers(const FlowState& flow) {
  return flow.policy().workers - flow.busy - std::ssize(flow.added->waiting);
}

}  // namespace

void Backlog::NoteChange(FlowState& flow) {
  flow.ExpectAdded();
  const auto [found, is_new] =
      flows_.try_emplace(flow.stored.id, OfFlow{.flow = &flow, .waited_through = taken_over_at_});
  by_due_.erase({found->second.due(), flow.stored.id});
  found->second.heads = {};
  by_due_.emplace(found->second.due(), flow.stored.id);
}

// How many of a lane can be taken at that time.
int64_t Backlog::RoomIn(const OfFlow& one, bool has_timers, Time time, int64_t ending) {
  const FlowState& flow = *one.flow;
  // A tick that is skipped needs no room.
  if (!flow.definition) return kAnyNumber;
  if (flow.PauseAt(JustAfter(time))) return has_timers ? 0 : kAnyNumber;
  // While no replica can run them, the rest stay in the store.
  if (std::ssize(flow.added->unplaced) >= flow.policy().workers) return 0;
  const int64_t free = FreeWorkers(flow) + std::min<int64_t>(ending, flow.busy);
  if (free + kQueuedAhead <= 0 || flow.added->delayed >= kMaxDelayedRetries) return 0;
  const Head& timers = one.heads[1];
  if (has_timers) return free > 0 ? free : (timers.is_exact ? 0 : 1);
  // The next free worker is for an older timer.
  if (free <= 0 && timers.is_exact && timers.due <= one.heads[0].due) return 0;
  return free + kQueuedAhead;
}

// Admission refuses a tick for its schedule's earlier one only while it has that in hand.
DueQuestion::BusyUntil Backlog::BusyUntilFor(const OfFlow& one) {
  using enum DueQuestion::BusyUntil;
  if (one.flow->policy().overlap == Overlap::kSkip) return kEnd;
  return one.heads[0].due <= one.waited_through ? kStart : kUnset;
}

void Backlog::Ask(Time now, size_t batch, size_t ending, std::vector<DueQuestion>& questions) {
  pages_.clear();
  const size_t first = questions.size();
  size_t flows = 0;
  for (auto next = by_due_.begin();
       next != by_due_.end() && next->first <= now && flows < std::max(batch, kFlowsPerPage);
       ++next) {
    OfFlow& one = flows_.at(next->second);
    // The runs that are ending still count, so it has been without room until now.
    if (RoomIn(one, /*has_timers=*/false, now) == 0) one.waited_through = now;
    const size_t before = questions.size();
    for (const bool has_timers : {false, true}) {
      const int64_t room = RoomIn(one, has_timers, now, static_cast<int64_t>(ending));
      if (one.heads[has_timers].due > now || room == 0) continue;
      questions.push_back({{next->second, has_timers}, room, BusyUntilFor(one)});
    }
    flows += questions.size() > before ? 1 : 0;
  }
  for (DueQuestion& question : std::span(questions).subspan(first)) {
    question.limit =
        std::min(question.limit, static_cast<int64_t>(std::max(kLeastPerFlow, batch / flows)));
  }
}

void Backlog::Answer(DuePage page) { pages_.push_back(std::move(page)); }

void Backlog::ListLanesDueAt(Time instant, std::vector<DueQuestion>& lanes) const {
  for (auto next = by_due_.begin(); next != by_due_.end() && next->first <= instant; ++next) {
    const OfFlow& one = flows_.at(next->second);
    for (const bool has_timers : {false, true}) {
      const int64_t room = RoomIn(one, has_timers, instant);
      if (one.heads[has_timers].due <= instant && room > 0)
        lanes.push_back({{next->second, has_timers}, room});
    }
  }
}

void Backlog::Take(Time now, const Fire& fire) {
  now_ = now;
  std::vector<DuePage> pages = std::exchange(pages_, {});
  for (std::span rest(pages); !rest.empty();) {
    const FlowId id = rest.front().lane.flow_id;
    const size_t lanes = rest.size() > 1 && rest[1].lane.flow_id == id ? 2 : 1;
    OfFlow& one = flows_.at(id);
    by_due_.erase({one.due(), id});
    TakeFrom(one, rest.first(lanes), now, fire);
    by_due_.emplace(one.due(), id);
    rest = rest.subspan(lanes);
  }
}

void Backlog::TakeFrom(OfFlow& one, std::span<DuePage> pages, Time now, const Fire& fire) {
  std::array<std::span<DueSchedule>, 2> rest;
  for (DuePage& page : pages) {
    rest[page.lane.has_timers] = page.due;
    one.heads[page.lane.has_timers] = {
        page.due.empty() ? page.next_due : *page.due.front().schedule.due_at, /*is_exact=*/true};
  }
  std::array<bool, 2> has_runs = {};
  while (!rest[0].empty() || !rest[1].empty()) {
    const bool lane = rest[0].empty() || (!rest[1].empty() && one.heads[1].due <= one.heads[0].due);
    Head& head = one.heads[lane];
    if (head.due > now || RoomIn(one, lane, now) == 0) {
      rest[lane] = {};
      continue;
    }
    has_runs[lane] |= fire(rest[lane].front(), *one.flow, one.waited_through);
    rest[lane] = rest[lane].subspan(1);
    // Past the page only the store knows what is next. Workers bound a burst of runs, but nothing
    // bounds one of skipped ticks, so that gives the engine's other work a turn after each page.
    head = rest[lane].empty() ? Head{has_runs[lane] ? head.due : now}
                              : Head{*rest[lane].front().schedule.due_at, /*is_exact=*/true};
  }
}

Time Backlog::NextDue() const {
  Time next = absl::InfiniteFuture();
  for (auto first = by_due_.begin(); first != by_due_.end() && first->first < next; ++first) {
    const OfFlow& one = flows_.at(first->second);
    for (const bool has_timers : {false, true}) {
      const Time due = one.heads[has_timers].due;
      const Time time = std::max(due, now_);
      if (RoomIn(one, has_timers, time) > 0) {
        next = std::min(next, due);
      } else if (const Pause* pause = one.flow->PauseAt(JustAfter(time))) {
        next = std::min(next, pause->span.until + absl::Microseconds(1));
      } else {
        next = std::min(next, std::max(due, WholeSecond(now_) + absl::Seconds(1)));
      }
    }
  }
  return next;
}

}  // namespace cronwright::scheduler
