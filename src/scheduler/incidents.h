#pragma once

#include <map>
#include <string>
#include <vector>

#include "scheduler/job.h"

namespace cronwright::scheduler {

/// Keeps each flow's health, and decides when that is worth an alert: once when trouble begins,
/// once when it ends, and once for all that an outage left behind.
class Incidents {
 public:
  struct Alert {
    std::string alert_flow;
    /// For the alert's record. Beside `body` it has `about`, the run whose log belongs in it.
    std::string input;
  };

  explicit Incidents(Decisions& decisions) : decisions_(decisions) {}

  /// A run has ended and will not be tried again.
  void Ended(FlowState& flow, const Record& record);
  /// A run was cut off by a server that is gone.
  void Orphaned(FlowState& flow, const Record& record);
  void Missed(FlowState& flow, const Record& stretch, Time now);
  void Backfilled(FlowState& flow);
  void Dropped(FlowState& flow, const Record& record);
  void Overdue(FlowState& flow);
  void ClockCorrected(FlowState& flow, const std::string& reason);

  /// The alerts since the last call.
  std::vector<Alert> TakeAlerts();

 private:
  struct Trouble {
    const FlowState* flow = nullptr;
    std::string cause;
    std::string reason;
    std::optional<Time> tick;
    int64_t count = 1;
    RunId run = 0;
  };

  static Trouble TroubleOf(const FlowState& flow, const Record& record);
  static std::string InputFor(const std::vector<Trouble>& troubles);
  void Succeeded(FlowState& flow, const Record& record);
  void CountFailure(FlowState& flow, const Record& record);
  void Open(FlowState& flow, Trouble trouble);
  void Summarise(Trouble trouble);

  Decisions& decisions_;
  std::vector<Alert> alerts_;
  /// By alert flow.
  std::map<std::string, std::vector<Trouble>> summaries_;
};

}  // namespace cronwright::scheduler
