#include "operations/projects/placement_warnings.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "store/cluster/replicas.h"

namespace cronwright::operations {

StatusOr<std::vector<std::string>> PlacementWarnings(store::Store* database,
                                                     const Project& project) {
  std::vector<std::string> warnings;
  std::map<Labels, std::vector<const Flow*>> by_labels;
  for (const Flow& flow : project.flows) {
    if (flow.policy->runs_on) by_labels[*flow.policy->runs_on].push_back(&flow);
  }
  if (!database || by_labels.empty()) return warnings;
  ASSIGN_OR_RETURN(const std::vector<store::Replica> replicas, store::ListReplicas(*database));
  std::vector<const Labels*> up;
  for (const store::Replica& replica : replicas) {
    if (replica.WouldRun(project.name)) up.push_back(&replica.labels);
  }
  for (const auto& entry : by_labels) {
    const auto suits = [&](const Labels* labels) { return HasLabels(*labels, entry.first); };
    if (up.empty() || std::ranges::any_of(up, suits)) continue;
    const int64_t more = std::ssize(entry.second) - 1;
    warnings.push_back(fmt::format("runs of {}{} will wait: {}", entry.second.front()->name,
                                   more > 0 ? " and " + Count(more, "more flow") : "",
                                   DescribeLackOf(entry.first, up)));
  }
  return warnings;
}

}  // namespace cronwright::operations
