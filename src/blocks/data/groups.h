#pragma once

#include "blocks/groups.h"

namespace cronwright::blocks {

/// Each adds the declarations of one source file.
void AddDatabaseConnector(Catalog& catalog);
void AddSqlBlock(Catalog& catalog);
void AddFileConnectors(Catalog& catalog);
void AddFileBlocks(Catalog& catalog);
void AddSpreadsheetBlocks(Catalog& catalog);
void AddSmtpConnector(Catalog& catalog);
void AddMailBlock(Catalog& catalog);

}  // namespace cronwright::blocks
