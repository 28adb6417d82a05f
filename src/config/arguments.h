#pragma once

#include "expr/value.h"
#include "model/settings.h"

namespace cronwright::config {

/// Takes two maps, either of which may be null. Maps inside them are merged at every depth, and
/// anything else in `over` replaces what is in `base`.
expr::Value MergeArguments(expr::Value base, const expr::Value& over);

/// A bound map of kData values as one value; null if it is empty.
expr::Value ArgumentsOf(const Settings& map);

}  // namespace cronwright::config
