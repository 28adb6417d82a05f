#include "store/projects/removed_flows.h"

#include <algorithm>
#include <map>

#include <absl/container/flat_hash_set.h>

namespace cronwright::store {

std::vector<RemovedFlow> FindRemovedFlows(std::vector<const StoredFlow*> deployed,
                                          const Project& next) {
  std::ranges::sort(deployed, {}, &StoredFlow::id);
  absl::flat_hash_set<std::string_view> old_names;
  for (const StoredFlow* flow : deployed) old_names.insert(flow->name);
  std::multimap<int64_t, const Flow*> added;
  for (const Flow& flow : next.flows) {
    if (flow.fingerprint != 0 && !old_names.contains(flow.name)) {
      added.emplace(flow.fingerprint, &flow);
    }
  }
  std::vector<RemovedFlow> removed;
  for (const StoredFlow* flow : deployed) {
    if (next.FindFlow(flow->name)) continue;
    removed.push_back({flow->id, flow->name});
    const auto heir = added.lower_bound(flow->fingerprint);
    if (heir != added.end() && heir->first == flow->fingerprint) {
      removed.back().new_name = added.extract(heir).mapped()->name;
    }
  }
  return removed;
}

}  // namespace cronwright::store
