#include "model/policy.h"

#include <algorithm>
#include <cmath>

namespace cronwright {

Duration Retry::DelayAfter(int failed_tries) const {
  if (delay == absl::ZeroDuration()) return delay;
  return std::min(delay * std::pow(backoff, failed_tries - 1), std::max(delay, max_delay));
}

}  // namespace cronwright
