#pragma once

#include <string>

#include "cli/command.h"

// What is made from the declarations of the commands, beside their parser.
namespace cronwright::cli {

/// `path` has the words that name `command`, the program's first.
std::string Help(const Command& program, const Command& command, const std::string& path);

/// The part of the help that lists examples.
std::string Examples(const Command& command);

std::string CommandsMarkdown(const Command& program);
std::string ManPage(const Command& program);

}  // namespace cronwright::cli
