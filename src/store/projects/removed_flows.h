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

/// Shorthands for alerts are numbered in the order of the files. This gives each of `flows` the
/// name that its address has in `next`, so that what waits for one address never goes to another's.
/// Returns those that it has renamed, some perhaps twice.
std::vector<StoredFlow*> RenumberChannels(std::vector<StoredFlow*> flows, const Project& next);

}  // namespace cronwright::store
