#pragma once

#include <string>

#include "cli/command.h"

namespace cronwright::cli {

/// A script for bash. With `for_zsh` it begins with what zsh needs to run it.
std::string CompletionScript(const Command& program, bool for_zsh);

}  // namespace cronwright::cli
