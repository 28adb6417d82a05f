#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "model/added_schedule.h"
#include "scheduler/job.h"

namespace cronwright::scheduler {

/// A project's added schedules stay in the store, also when they are due. This knows only when each
/// flow next has one, and asks for as many as the flow has room for.
class Backlog {
 public:
  /// Decides on one that is due, and returns whether a run has come of it. Its ticks up to the time
  /// given have had to wait for their turn.
  using Fire = std::function<bool(DueSchedule&, FlowState&, Time waited_through)>;

  /// Whatever was due by `accounted_through` and is not on record has waited.
  explicit Backlog(Time accounted_through) : taken_over_at_(accounted_through) {}

  /// The flow's schedules may be due at any time.
  void NoteChange(FlowState& flow);
  bool has_overdue() const { return earliest() <= now_; }
  bool empty() const { return flows_.empty(); }

  /// Asks for about `batch` in all. Up to `ending` runs end before the answers are used.
  void Ask(Time now, size_t batch, size_t ending, std::vector<DueQuestion>& questions);
  /// They hold until the next Ask or Take.
  void Answer(DuePage page);
  /// The lanes that have some due at that instant, each with as many as it has room for.
  void ListLanesDueAt(Time instant, std::vector<DueQuestion>& lanes) const;
  /// Fires those that there is room for, in the order in which they fell due.
  void Take(Time now, const Fire& fire);

  /// When one is next due that there is room for. While there is none, that is every second: only a
  /// commit shows a later leader that ticks fell due under a server, and have merely waited.
  Time NextDue() const;
  /// No later than when the first is due, with or without room.
  Time earliest() const {
    return by_due_.empty() ? absl::InfiniteFuture() : by_due_.begin()->first;
  }

 private:
  struct Head {
    Time due = absl::InfinitePast();
    /// Otherwise the first of the lane may be due later than that.
    bool is_exact = false;
  };
  struct OfFlow {
    FlowState* flow = nullptr;
    /// By ScheduleLane::has_timers.
    std::array<Head, 2> heads;
    Time waited_through;

    Time due() const { return std::min(heads[0].due, heads[1].due); }
  };

  static int64_t RoomIn(const OfFlow& one, bool has_timers, Time time, int64_t ending = 0);
  static DueQuestion::BusyUntil BusyUntilFor(const OfFlow& one);
  void TakeFrom(OfFlow& one, std::span<DuePage> pages, Time now, const Fire& fire);

  const Time taken_over_at_;
  Time now_ = taken_over_at_;
  absl::flat_hash_map<FlowId, OfFlow> flows_;
  std::set<std::pair<Time, FlowId>> by_due_;
  /// Those of one flow are neighbours.
  std::vector<DuePage> pages_;
};

}  // namespace cronwright::scheduler
