#include "store/runs/commit.h"

#include "store/chains/followed_ticks.h"
#include "store/projects/health_table.h"
#include "store/runs/logs.h"
#include "store/runs/records.h"
#include "store/schedules/due_schedules.h"

namespace cronwright::store {
namespace {

// The rows of all submissions, so that each table takes one statement.
class Writes {
 public:
  void Add(const Submission& submission, Verdict& verdict) {
    const auto& [fence, changes, reports, handled, replica] = submission;
    std::vector<size_t> retries;
    for (size_t position = 0; position < changes.records.size(); ++position) {
      const Record& record = *records_.emplace_back(changes.records[position]);
      origins_.emplace_back(&verdict, position);
      if (record.id == 0 && record.is_added() && record.attempt > 1 && !record.asked_at)
        retries.push_back(position);
    }
    for (const StoredFlow* flow : changes.flows) health_.Add(*flow);
    reports_.Add(fence.project, replica, reports);
    changes_.push_back(&changes);
    schedules_.push_back({fence.project, changes, *verdict, std::move(retries)});
    if (changes.outage) outages_.Add({fence.project, changes.outage->from, changes.outage->until});
    for (const Notice& notice : handled)
      notices_.Add({fence.project, notice.record.id, notice.status});
  }

  Status Write(Store& store) const {
    RETURN_IF_ERROR(reports_.Write(store));
    ASSIGN_OR_RETURN(const std::vector<size_t> refused, WriteRecords(store, records_));
    for (size_t i : refused) {
      // What follows from an end, such as a rerun, must not stand if the run ended otherwise.
      if (records_[i]->finished_at) return OutOfDate("a run had ended or moved already");
      const auto& [verdict, position] = origins_[i];
      (*verdict)->push_back(position);
    }
    RETURN_IF_ERROR(WriteScheduleChanges(store, schedules_));
    RETURN_IF_ERROR(health_.Write(store));
    RETURN_IF_ERROR(WriteTickNotices(store, changes_));
    RETURN_IF_ERROR(store.db().Insert("outages (project, since, until)", outages_).status());
    return store.db().Run("DELETE FROM notices WHERE project = $1 AND run_id = $2 AND status = $3",
                          notices_);
  }

 private:
  std::vector<Record*> records_;
  // For each record, whose it is and at which position.
  std::vector<std::pair<Verdict*, size_t>> origins_;
  std::vector<const ProjectChanges*> changes_;
  std::vector<ScheduleSubmission> schedules_;
  HealthWriter health_;
  Batch outages_, notices_;
  ReportWriter reports_;
};

}  // namespace

StatusOr<std::vector<Verdict>> Commit(Store& store, std::span<const Submission> submissions) {
  std::vector<Verdict> verdicts(submissions.size(), FencedOff());
  Batch marks;
  for (const Submission& one : submissions)
    marks.Add({one.fence.project, one.fence.epoch, one.changes.accounted_through});
  RETURN_IF_ERROR(store.Transaction([&]() -> Status {
    ASSIGN_OR_RETURN(
        const std::vector<int64_t> held,
        store.db().Execute(
            "UPDATE projects SET accounted_through = $3 WHERE name = $1 AND epoch = $2", marks));
    Writes writes;
    for (size_t i = 0; i < submissions.size(); ++i) {
      if (held[i] > 0) writes.Add(submissions[i], verdicts[i] = std::vector<size_t>());
    }
    return writes.Write(store);
  }));
  return verdicts;
}

Verdict Commit(Store& store, const Submission& submission) {
  ASSIGN_OR_RETURN(std::vector<Verdict> verdicts, Commit(store, std::span(&submission, 1)));
  return std::move(verdicts.front());
}

}  // namespace cronwright::store
