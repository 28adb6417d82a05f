#pragma once

#include <cstddef>

#include "engine/served_project.h"

namespace cronwright::engine {

/// Tells the projects' schedulers what they need of their added schedules to decide as of `now`:
/// what has changed, which are failing, and about `batch` each of those that are due. Call it
/// before each proposal. It reads nothing unless one of them asks.
Status ReadAddedSchedules(store::Store& store, Projects projects, Time now, size_t batch);

/// How many of them are due at that instant and have room to run, counting to `most` in each lane.
StatusOr<size_t> CountAddedTicksAt(store::Store& store, Projects projects, Time instant,
                                   size_t most);

}  // namespace cronwright::engine
