#pragma once

#include <vector>

#include "model/health.h"
#include "model/project.h"

namespace cronwright::store {

/// Shorthands for alerts are numbered in the order of the files. This gives each channel among a
/// project's `flows` the name that it has in `next`, or one that `next` does not use, so that what
/// is meant for one address never goes to another's. Returns those that it has renamed.
///
/// A channel goes on under a new address only where that is an edit of the old one.
std::vector<StoredFlow*> RenumberChannels(const std::vector<StoredFlow*>& flows,
                                          const Project& next);

}  // namespace cronwright::store
