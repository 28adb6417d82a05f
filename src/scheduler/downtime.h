#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/policy.h"
#include "model/project_state.h"
#include "schedule/timetable.h"

namespace cronwright::scheduler {

/// Ticks in a row that share one fate.
struct Stretch {
  enum class Fate { kRun, kPaused, kTooOld, kTooMany };

  Fate fate = Fate::kRun;
  Time first;
  Time last;
  int64_t count = 1;
  const Pause* pause = nullptr;
};

/// Accounts for every tick in `downtime` that is not `claimed`, oldest first. Each tick that is to
/// run is a stretch of its own. The cost grows with those, not with the length of the downtime.
std::vector<Stretch> SplitDowntime(const schedule::Timetable& timetable, Span downtime,
                                   const CatchUp& catch_up, Time now, std::span<const Span> claimed,
                                   std::span<const Pause> pauses);

}  // namespace cronwright::scheduler
