#pragma once

#include "base/time.h"

namespace cronwright {

inline Time WholeSecond(Time time) { return absl::FromUnixSeconds(absl::ToUnixSeconds(time)); }

/// These turn a bound that includes `time` into one that leaves it out. Stores keep microseconds.
inline Time JustBefore(Time time) { return time - absl::Microseconds(1); }
inline Time JustAfter(Time time) { return time + absl::Nanoseconds(1); }

}  // namespace cronwright
