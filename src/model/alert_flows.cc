#include "model/alert_flows.h"

#include <set>

namespace cronwright {

std::vector<std::string> AlertFlowsOf(const Project& project) {
  std::set<std::string> names;
  if (project.alert_channels) {
    for (const AlertChannel& channel : *project.alert_channels) names.insert(channel.flow);
  }
  for (const Flow& flow : project.flows) {
    for (const AlertChannel& channel : flow.policy->alerts()) names.insert(channel.flow);
  }
  return {names.begin(), names.end()};
}

}  // namespace cronwright
