#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/reporter.h"

namespace cronwright::config {

/// Reports a `type` that is none of `known`. `kind` is "block", "connector" or "source".
void ReportUnknownType(const Node& at, std::string_view kind, std::string_view type,
                       const std::vector<std::string>& known, Reporter& report);

template <typename Type>
std::vector<std::string> NamesOf(const std::vector<Type>& types) {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const Type& type : types) names.push_back(type.name);
  return names;
}

}  // namespace cronwright::config
