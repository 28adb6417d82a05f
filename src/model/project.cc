#include "model/project.h"

namespace cronwright {

const Flow* Project::FindFlow(const std::string& flow) const {
  const auto found = flows_by_name.find(flow);
  return found == flows_by_name.end() ? nullptr : found->second;
}

}  // namespace cronwright
