#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace cronwright::cli {

/// Runs the command that `words` ask for, or prints the help that they do. The options of
/// `program` itself hold for every command.
Status Dispatch(const Command& program, std::vector<std::string> words);

}  // namespace cronwright::cli
