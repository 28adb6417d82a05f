#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"

namespace cronwright {

/// After downtime the newest `max` ticks within `window` run. `false` is a max of 0, and `latest`
/// a max of 1 in an infinite window.
struct CatchUp {
  Duration window = absl::Hours(1);
  int64_t max = 60;
};

struct Retry {
  int attempts = 1;  // the first try included
  Duration delay = absl::Seconds(1);
  double backoff = 2;
  Duration max_delay = absl::Hours(1);

  /// The wait after `failed_tries` tries, counted from 1.
  Duration DelayAfter(int failed_tries) const;
};

struct Retention {
  Duration age = absl::Hours(30 * 24);
  int64_t runs = 10'000;
};

enum class Overlap { kAllow, kSkip, kQueue, kReplace };

/// The flow settings that decide when runs start and who hears of them.
struct FlowPolicy {
  Overlap overlap = Overlap::kAllow;
  int workers = 8;
  int buffer = 64;
  std::string concurrency_group;
  Retry retry;
  bool rerun_on_interrupt = false;
  std::optional<Duration> success_within;
  /// The bare name of a flow of the same project, its own setting or else the service's.
  std::string alert_flow;
  int alert_after_failures = 1;
  Retention retention;
};

}  // namespace cronwright
