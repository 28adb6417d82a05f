#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/labels.h"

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
  /// For a flow: the next try starts at the step that failed.
  bool resumes = false;

  /// The wait after `failed_tries` tries, counted from 1.
  Duration DelayAfter(int failed_tries) const;
  bool operator==(const Retry&) const = default;
};

struct Retention {
  Duration age = absl::Hours(30 * 24);
  int64_t runs = 100'000;

  bool operator==(const Retention&) const = default;
};

enum class Overlap { kAllow, kSkip, kQueue, kReplace };

enum class OnInterrupt { kRecord, kRerun, kResume };

/// The flows that `alert` and `heartbeat` expand into have names that start with this.
inline constexpr std::string_view kBuiltInPrefix = "cronwright:";
inline bool IsBuiltIn(std::string_view flow) { return flow.starts_with(kBuiltInPrefix); }

struct AlertChannel {
  /// The bare name of a flow of the same project.
  std::string flow;
  int after_failures = 1;
};
using AlertChannels = std::vector<AlertChannel>;

/// How an alert that this flow failed to send is tried again.
enum class Redelivery {
  kResume,  // from the step that failed
  kRepeat,  // from the start, so newer alerts may join it
  kOwnRetry,
};

/// Free text for those who get its alerts.
struct FlowNotes {
  std::string description;
  std::string owner;
};

/// The flow settings that decide when runs start and who hears of them.
struct FlowPolicy {
  Overlap overlap = Overlap::kAllow;
  int workers = 8;
  int buffer = 64;
  std::string concurrency_group;
  /// What a replica needs to run it; null for nothing.
  std::shared_ptr<const Labels> runs_on;
  Retry retry;
  OnInterrupt on_interrupt = OnInterrupt::kRecord;
  /// How long a run may be without a server that reaches the store. Zero: it ends with its server.
  Duration survive = absl::Minutes(5);
  std::optional<Duration> success_within;
  /// Infinite if its runs are never slow. Unset, that follows from their past.
  std::optional<Duration> finish_within;
  /// Its own setting, or else one that many flows share. These two are null for none.
  std::shared_ptr<const AlertChannels> alert_channels;
  std::shared_ptr<const FlowNotes> notes;
  Redelivery redelivery = Redelivery::kResume;
  Retention retention;

  static const std::shared_ptr<const FlowPolicy>& Default();
  bool operator==(const FlowPolicy&) const = default;

  std::span<const AlertChannel> alerts() const {
    return alert_channels ? *alert_channels : std::span<const AlertChannel>();
  }

  /// Of what decides about a run that is under way: its group, further attempts and alerts. Empty
  /// if all of that is the default.
  std::string Encode() const;
  static FlowPolicy Decode(std::string_view text);
};

}  // namespace cronwright
