#pragma once

#include "model/catalog.h"

/// What the steps of Concord files become where no native block does the same. Only the Concord
/// reader makes them, so they declare no settings; a task declares the keys of its `in` instead.
/// In a Concord flow `body` is a map of numbered slots, through which a step takes the results of
/// the calls that were hoisted out of its expressions.
namespace cronwright::blocks::concord {

/// Each adds the declarations of one source file to `concord_blocks`.
void AddProcessBlock(Catalog& catalog);
void AddFlowBlocks(Catalog& catalog);
void AddLoopBlocks(Catalog& catalog);
void AddServices(Catalog& catalog);
void AddHttpTask(Catalog& catalog);
void AddSmtpTask(Catalog& catalog);

}  // namespace cronwright::blocks::concord
