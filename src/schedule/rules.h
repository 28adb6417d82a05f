#pragma once

#include <cstdint>

#include "schedule/calendar.h"
#include "schedule/pattern.h"
#include "schedule/spec.h"
#include "schedule/zone_table.h"

namespace cronwright::schedule {

/// The ticks of `@every`: the instants that leave `phase` when divided by `interval`.
struct Grid {
  int64_t interval = 0;
  int64_t phase = 0;
};

/// Each tick of a grid is moved on its own, which is affordable only if they are few.
inline constexpr int64_t kMinMovableInterval = 3600;

/// All that decides a schedule's ticks, apart from its bounds. Owns nothing.
struct Rules {
  Grid grid;
  Pattern pattern;  // unless it is a grid
  const ZoneTable* zone = nullptr;
  Gap gap = Gap::kSkip;
  Fold fold = Fold::kBoth;
  const Calendar* calendar = nullptr;
  OnClosed on_closed = OnClosed::kSkip;

  bool is_grid() const { return grid.interval != 0; }

  /// The nearest tick from `instant` on, itself included, or kNever. `step` is 1 or -1.
  int64_t Seek(int64_t instant, int step) const;

  /// The number of ticks from `first` to `last`, both included.
  int64_t Count(int64_t first, int64_t last) const;

  /// The nearest local time from `local` on that the pattern and calendar call for, whether or not
  /// the zone has it; or kNever.
  int64_t SeekLocal(int64_t local, int step) const;

  /// The earliest such time from `first` up to but not including `end`, or kNever.
  int64_t FirstLocalIn(int64_t first, int64_t end) const;

  /// Without a calendar, every day is open.
  bool IsClosed(int64_t day) const;
  int64_t NearestOpen(int64_t day, int step) const;

  /// Which way ticks move from a closed day: 1, -1, or 0 if they are skipped.
  int move_step() const;

  Rules WithoutCalendar() const;
};

int64_t SeekInPattern(const Rules& rules, int64_t instant, int step);
int64_t CountInPattern(const Rules& rules, int64_t first, int64_t last);
int64_t SeekInGrid(const Rules& rules, int64_t instant, int step);
int64_t CountInGrid(const Rules& rules, int64_t first, int64_t last);

inline int64_t Rules::Seek(int64_t instant, int step) const {
  return is_grid() ? SeekInGrid(*this, instant, step) : SeekInPattern(*this, instant, step);
}

}  // namespace cronwright::schedule
