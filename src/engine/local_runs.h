#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "model/executor.h"
#include "model/record.h"

namespace cronwright::engine {

/// The runs of one project that this process has started and whose ends are not yet in the store,
/// and their reports until those are.
class LocalRuns {
 public:
  void Add(const Record& running);
  bool contains(RunId id) const { return runs_.contains(id); }
  bool empty() const { return runs_.empty(); }
  std::vector<RunId> ids() const;

  void Receive(Report report) { reports_.push_back(std::move(report)); }
  const std::vector<Report>& reports() const { return reports_; }

  /// What store::EndRuns needs for a report that has an outcome.
  Record EndOf(const Report& report) const;

  /// The reports are in the store.
  void Settle();

 private:
  struct Started {
    Time at;
    std::string initiator;
  };

  absl::flat_hash_map<RunId, Started> runs_;
  std::vector<Report> reports_;
};

}  // namespace cronwright::engine
