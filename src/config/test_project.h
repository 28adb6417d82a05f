#pragma once

#include <map>
#include <string>

#include "config/load.h"
#include "config/test_catalog.h"

namespace cronwright::config {

inline LoadOptions TestOptions() {
  return {.catalog = &TestCatalog(),
          .timezone = "UTC",
          .lint = true,
          .now = absl::FromCivil(absl::CivilDay(2027, 1, 1), absl::UTCTimeZone())};
}

/// Loads `text` as the stored file jobs.yaml, with `others` beside it.
inline Loaded LoadText(std::string text, std::map<std::string, std::string> others = {},
                       const LoadOptions& options = TestOptions()) {
  others["jobs.yaml"] = std::move(text);
  return LoadFiles({"jobs.yaml", "/nonexistent", "UTC", std::move(others)}, options);
}

}  // namespace cronwright::config
