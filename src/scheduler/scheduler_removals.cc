// What becomes of the runs and problems of flows and sources that an edit has removed.

#include <algorithm>

#include "scheduler/scheduler.h"

namespace cronwright::scheduler {

void Scheduler::RecallRemovedFlows() {
  for (FlowState& flow : flows_) {
    const RareText last_policy = std::exchange(flow.stored.last_policy, {});
    if (flow.definition) continue;
    FlowPolicy policy = FlowPolicy::Decode(last_policy);
    AlertChannels channels;
    for (const AlertChannel& channel : policy.alerts()) {
      const Flow* alert = project_->FindFlow(channel.flow);
      if (!alert) continue;
      channels.push_back(channel);
      if (incidents_.announcer().Knows(channel.flow)) continue;
      incidents_.announcer().AddChannel(*std::ranges::find(flows_, alert, &FlowState::definition));
    }
    policy.alert_channels = std::make_shared<const AlertChannels>(std::move(channels));
    flow.last_policy = std::make_unique<const FlowPolicy>(std::move(policy));
    // A name that is deployed again loses its heir, so this ends.
    for (FlowId id = flow.stored.renamed_to; id != 0; id = flow.heir->stored.renamed_to) {
      flow.heir = flows_by_id_.at(id);
    }
  }
}

// A source that is gone will never mend its own failure.
void Scheduler::ForgetLostSources(FlowState& flow) const {
  for (FlowProblem& problem : flow.stored.health.problems) {
    if (!source_positions_.contains(problem.source) && problem.source != kAddedIds)
      problem.source = 0;
  }
}

void Scheduler::KeepFailedTry(const Record& failed) {
  failed_tries_[{failed.entry_id, failed.scheduled_at, failed.chain(), failed.attempt + 1}] =
      failed;
}

// To cancel a retry makes the try before it the last.
void Scheduler::CancelRemoved(const JobPtr& job, const char* reason, Time now) {
  const Record& retry = job->record;
  const bool is_retry = retry.try_number > 1 && retry.ready_at && retry.kind != RunKind::kAlert;
  decisions_.Close(job, RunStatus::kCancelled, reason);
  // An undeploy leaves no channel, and the failure of a schedule ends with its removal.
  if (!is_retry || retry.is_added() || project_->name.empty()) return;
  auto kept =
      failed_tries_.extract({retry.entry_id, retry.scheduled_at, retry.chain(), retry.attempt});
  // That try may have been pruned.
  Record failed = kept ? kept.mapped() : retry;
  if (!kept) failed.status = RunStatus::kFailed;
  failed.finished_at = now;
  failed.reason =
      fmt::format("{}it is not tried again, as {}", kept ? failed.reason + "; " : "", reason);
  incidents_.Ended(*job->flow, failed);
  ForgetLostSources(*job->flow);
}

}  // namespace cronwright::scheduler
