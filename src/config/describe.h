#pragma once

#include <string>

#include "model/catalog.h"

namespace cronwright::config {

/// A JSON Schema (draft 7) that accepts every correct native file, for editors.
std::string JsonSchema(const Catalog& catalog);

/// The reference page: a table of settings for each part of a file, connector and block.
std::string ReferenceMarkdown(const Catalog& catalog);

}  // namespace cronwright::config
