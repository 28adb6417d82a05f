#pragma once

#include <string>
#include <vector>

#include "model/health.h"
#include "model/project.h"

namespace cronwright::store {

struct RemovedFlow {
  FlowId id = 0;
  std::string name;
  /// Of a flow that comes in the same version and has the same blocks; empty if there is none.
  std::string new_name;
};

/// Those of a project's `deployed` flows that `next` lacks, in the order of their ids.
std::vector<RemovedFlow> FindRemovedFlows(std::vector<const StoredFlow*> deployed,
                                          const Project& next);

}  // namespace cronwright::store
