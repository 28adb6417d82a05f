#include "blocks/data_blocks.h"

#include "blocks/data/groups.h"

namespace cronwright::blocks {

void AddDataBlocks(Catalog& catalog) {
  AddDatabaseConnector(catalog);
  AddSqlBlock(catalog);
  AddFileConnectors(catalog);
  AddFileBlocks(catalog);
  AddSpreadsheetBlocks(catalog);
  AddSmtpConnector(catalog);
  AddMailBlock(catalog);
}

}  // namespace cronwright::blocks
