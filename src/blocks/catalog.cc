#include "blocks/catalog.h"

#include "blocks/data_blocks.h"
#include "blocks/groups.h"

namespace cronwright::blocks {

const Catalog& BuiltinCatalog() {
  static const Catalog kCatalog = [] {
    Catalog catalog;
    AddLogBlock(catalog);
    AddMessageBlocks(catalog);
    AddBranchBlocks(catalog);
    AddLoopBlocks(catalog);
    AddControlBlocks(catalog);
    AddStateBlocks(catalog);
    AddRestBlocks(catalog);
    AddCommandBlocks(catalog);
    AddDataBlocks(catalog);
    return catalog;
  }();
  return kCatalog;
}

}  // namespace cronwright::blocks
