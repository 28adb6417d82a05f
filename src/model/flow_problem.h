#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "model/record.h"

namespace cronwright {

/// So many incidents in close succession are one, which is called flapping.
inline constexpr int kFlappingIncidents = 3;

/// One thing that is wrong with a flow.
struct FlowProblem {
  /// The numbers are stored. A flow has one problem for each source that is failing, each outage
  /// and each run that is slow, and at most one of every other cause.
  enum class Cause {
    kFailing = 0,
    kMissed = 1,
    kOverloaded = 2,
    kOverdue = 3,
    kSlow = 4,
    kFlapping = 5,
    /// Of a flow that sends alerts.
    kUndelivered = 6,
    /// No replica has the labels that it asks for.
    kUnplaced = 7,
  };

  Cause cause = Cause::kFailing;
  /// When it began, and when it last showed itself.
  Time since;
  Time latest;
  /// Of failures in a row, of ticks, of incidents, of alerts or of runs that wait.
  int64_t count = 0;
  /// The ticks that it is about. For flapping, when the first and the last incident began.
  std::optional<Time> first_tick;
  std::optional<Time> last_tick;
  /// The source that is failing. With zero, the success of any mends it.
  SourceId source = 0;
  /// The run to look at, or zero.
  RunId run = 0;
  std::string reason;
  /// For flapping, the longest time from one incident to the next.
  Duration gap;
  /// It does not lapse: a missed tick's backfill has failed, or alerts were given up. Of a failure:
  /// followers wait for its tick, so no manual run mends it.
  bool is_lasting = false;
  /// It has become an incident, which `afterFailures` may put off.
  bool is_raised = false;
  /// A person has said that it will not be mended. It is hidden, but still keeps a recovery back.
  bool is_acknowledged = false;
  /// The alert flows that have heard of it, or will. Zero stands for all.
  std::vector<FlowId> told;
};

std::string_view NameOf(FlowProblem::Cause cause);

}  // namespace cronwright
