#pragma once

#include "model/catalog.h"

namespace cronwright::blocks {

/// The blocks and connectors for databases, files, spreadsheets and mail.
void AddDataBlocks(Catalog& catalog);

}  // namespace cronwright::blocks
