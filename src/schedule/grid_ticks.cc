// The ticks of `@every`. The zone matters only for telling which day of the calendar a tick is on.

#include <algorithm>
#include <vector>

#include "schedule/civil.h"
#include "schedule/rules.h"

namespace cronwright::schedule {
namespace {

int64_t SeekPoint(Grid grid, int64_t instant, int step) {
  return instant + step * FloorMod(step * (grid.phase - instant), grid.interval);
}

int64_t CountPoints(Grid grid, int64_t first, int64_t last) {
  return FloorDiv(last - grid.phase, grid.interval) -
         FloorDiv(first - 1 - grid.phase, grid.interval);
}

bool InRange(int64_t instant) { return instant >= kFirstInstant && instant <= kLastInstant; }

// A stretch around an instant that has one date and one offset. Both ends are included.
struct DayPart {
  int64_t first;
  int64_t last;
  bool closed;
};

DayPart DayPartAt(const Rules& rules, int64_t instant) {
  const Period period = rules.zone->At(instant);
  const int64_t day = DayOf(instant + period.offset);
  const int64_t midnight = day * kDay - period.offset;
  return {std::max(midnight, period.begin), std::min(midnight + kDay, period.end) - 1,
          rules.IsClosed(day)};
}

int64_t SeekSkipping(const Rules& rules, int64_t instant, int step) {
  while (InRange(instant = SeekPoint(rules.grid, instant, step))) {
    const DayPart part = DayPartAt(rules, instant);
    if (!part.closed) return instant;
    instant = step > 0 ? part.last + 1 : part.first - 1;
  }
  return kNever;
}

int64_t CountSkipping(const Rules& rules, int64_t first, int64_t last) {
  int64_t count = 0;
  while (first <= last) {
    const DayPart part = DayPartAt(rules, first);
    if (!part.closed) count += CountPoints(rules.grid, first, std::min(last, part.last));
    first = part.last + 1;
  }
  return count;
}

// The ticks from `first` to `last`, in order, when those of closed days move.
std::vector<int64_t> ListMoving(const Rules& rules, int64_t first, int64_t last) {
  // They come from no further than the nearest open days; the margins allow for any offset.
  const int64_t from = (rules.NearestOpen(DayOf(first) - 2, -1) - 1) * kDay;
  const int64_t to = (rules.NearestOpen(DayOf(last) + 2, 1) + 2) * kDay;
  std::vector<int64_t> ticks;
  for (int64_t point = SeekPoint(rules.grid, from, 1); point < to; point += rules.grid.interval) {
    const int64_t local = rules.zone->LocalOf(point);
    const int64_t days = rules.NearestOpen(DayOf(local), rules.move_step()) - DayOf(local);
    const int64_t tick = days == 0 ? point : rules.zone->InstantOf(local + days * kDay);
    if (tick >= first && tick <= last) ticks.push_back(tick);
  }
  std::ranges::sort(ticks);
  ticks.erase(std::unique(ticks.begin(), ticks.end()), ticks.end());
  return ticks;
}

int64_t SeekMoving(const Rules& rules, int64_t instant, int step) {
  for (int64_t reach = rules.grid.interval; InRange(instant); reach *= 2) {
    const int64_t far = std::clamp(instant + step * reach, kFirstInstant, kLastInstant);
    const auto ticks = ListMoving(rules, std::min(instant, far), std::max(instant, far));
    if (!ticks.empty()) return step > 0 ? ticks.front() : ticks.back();
    instant = far + step;
  }
  return kNever;
}

int64_t CountMoving(const Rules& rules, int64_t first, int64_t last) {
  constexpr int64_t kBatch = 1000 * kDay;  // bounds the memory
  int64_t count = 0;
  for (; first <= last; first += kBatch) {
    count += std::ssize(ListMoving(rules, first, std::min(last, first + kBatch - 1)));
  }
  return count;
}

}  // namespace

int64_t SeekInGrid(const Rules& rules, int64_t instant, int step) {
  if (!rules.calendar) return SeekPoint(rules.grid, instant, step);
  return (rules.move_step() == 0 ? SeekSkipping : SeekMoving)(rules, instant, step);
}

int64_t CountInGrid(const Rules& rules, int64_t first, int64_t last) {
  if (!rules.calendar) return CountPoints(rules.grid, first, last);
  return (rules.move_step() == 0 ? CountSkipping : CountMoving)(rules, first, last);
}

}  // namespace cronwright::schedule
