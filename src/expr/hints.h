#pragma once

#include <string>
#include <string_view>

#include "expr/program.h"

/// Likely fixes for mistakes in expressions. Each is empty if there is nothing to say.
namespace cronwright::expr {

/// To put `source` in quotes, if it looks like plain text rather than CEL.
std::string PlainTextHint(std::string_view source, const Scope& scope);

/// The variable nearest to `name`, or else all of them.
std::string VariablesHint(std::string_view name, const Scope& scope);

/// Either of those, or both, for the unknown `name` in `source`.
std::string UnknownVariableHint(std::string_view name, std::string_view source, const Scope& scope);

}  // namespace cronwright::expr
