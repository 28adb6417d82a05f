#include "store/projects/removed_flows.h"

#include <algorithm>
#include <map>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "model/alert_flows.h"

namespace cronwright::store {

std::vector<StoredFlow*> RenumberChannels(std::vector<StoredFlow*> flows, const Project& next) {
  std::erase_if(flows, [](const StoredFlow* flow) { return !IsBuiltIn(flow->name); });
  absl::flat_hash_map<std::string, StoredFlow*> by_name;
  absl::flat_hash_map<int64_t, StoredFlow*> by_address;
  for (StoredFlow* flow : flows) {
    by_name[flow->name] = flow;
    // One that is gone may come back, or may have had the address that another has now.
    if (flow->deployed || !by_address.contains(flow->fingerprint))
      by_address[flow->fingerprint] = flow;
  }
  std::vector<StoredFlow*> renamed;
  for (const Flow& channel : std::ranges::subrange(WrittenFlowsOf(next).end(), next.flows.end())) {
    const auto same = by_address.find(channel.fingerprint);
    if (same == by_address.end() || same->second->name == channel.name) continue;
    StoredFlow* flow = same->second;
    StoredFlow* other = std::exchange(by_name[channel.name], flow);
    by_name[flow->name] = other;
    if (other) renamed.emplace_back(other)->name = flow->name;
    renamed.emplace_back(flow)->name = channel.name;
  }
  return renamed;
}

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
