#pragma once

#include <span>

#include "config/context.h"

namespace cronwright::config {

/// Fills in the project from the roots of its files, which are in the native format.
void ReadNative(std::span<const Node> roots, const Context& context);

}  // namespace cronwright::config
