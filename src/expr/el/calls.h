#pragma once

#include <string_view>
#include <vector>

#include "expr/el/parser.h"

namespace cronwright::expr::el {

/// A call as it is written.
struct WrittenCall {
  /// The bare name before the dot, if that is what the receiver is.
  std::string_view owner;
  std::string_view name;
  size_t offset = 0;  // of the name
  /// Unset for a function.
  std::optional<Syntax> receiver;
  std::vector<Syntax> arguments;
};

/// Finds the function, service or method. Errors are TextErrors.
StatusOr<Syntax> ResolveCall(WrittenCall call, const Place& place, Notes& notes);

}  // namespace cronwright::expr::el
