#pragma once

#include <list>
#include <span>
#include <string>
#include <vector>

#include <absl/container/btree_map.h>

#include "model/executor.h"
#include "model/record.h"

namespace cronwright::engine {

/// The runs of one project that this process has started and whose ends are not yet in the store,
/// and their reports until those are.
class LocalRuns {
 public:
  void Add(const Record& running);
  bool contains(RunId id) const { return runs_.contains(id); }
  size_t size() const { return runs_.size(); }
  bool empty() const { return runs_.empty(); }
  std::vector<RunId> ids() const;

  void Receive(Report report);
  /// The oldest of them, as many as suit one commit.
  std::span<Report> reports() { return reports_.empty() ? std::span<Report>() : reports_.front(); }
  bool has_reports() const { return !reports_.empty(); }
  bool has_more_reports() const { return reports_.size() > 1; }

  /// What store::EndRuns needs for a report that has an outcome.
  Record EndOf(const Report& report, ReplicaId replica) const;

  /// What reports() gave is in the store.
  void Settle();

 private:
  static constexpr size_t kReportsPerCommit = 1024;

  struct Started {
    Time at;
    RareText initiator;
  };

  /// Runs come and go roughly in the order of their ids, so a tree stays in the processor's cache.
  absl::btree_map<RunId, Started> runs_;
  std::list<std::vector<Report>> reports_;
};

}  // namespace cronwright::engine
