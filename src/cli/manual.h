#pragma once

#include <string>

#include "cli/command.h"

// What is made from the declarations of the commands, beside their parser.
namespace cronwright::cli {

std::string CommandsMarkdown(const Command& program);
std::string ManPage(const Command& program);

/// A script for bash. With `for_zsh` it begins with what zsh needs to run it.
std::string CompletionScript(const Command& program, bool for_zsh);

}  // namespace cronwright::cli
