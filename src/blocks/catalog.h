#pragma once

#include "model/catalog.h"

namespace cronwright::blocks {

/// Every block and connector that the program has. Lives for ever; any thread may read it.
const Catalog& BuiltinCatalog();

}  // namespace cronwright::blocks
