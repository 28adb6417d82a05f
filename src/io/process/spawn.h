#pragma once

#include <cstdint>
#include <vector>

#include <sys/types.h>

#include "base/file.h"

namespace cronwright::io::process {

/// In the supervisor: starts the command that a kStart's descriptors describe, in a group of its
/// own. Gives its process id, or 0 if there is no process. Tells the engine why a start failed.
pid_t Spawn(uint64_t job, const std::vector<Descriptor>& descriptors);

}  // namespace cronwright::io::process
