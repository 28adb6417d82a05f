#pragma once

#include "store/database.h"

namespace cronwright::store {

/// Copies all of `source`, as of one moment and without stopping its servers, into `target`, which
/// must be new. The copy is whole or not there. Gives the number of rows.
StatusOr<int64_t> CopyStore(Database& source, Database& target);

}  // namespace cronwright::store
