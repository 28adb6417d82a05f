#pragma once

#include <memory>

#include "config/native/layers.h"
#include "config/symbols.h"
#include "schedule/calendar.h"

namespace cronwright::config {

/// The top-level parts of a project that its flows draw on.
struct Definitions {
  explicit Definitions(Reporter& report)
      : calendars("calendar", report),
        profiles("profile", report),
        groups("concurrency group", report) {}

  Layer service;
  /// With the defaults of the declarations filled in, also where the project has no `defaults`.
  Layer defaults;
  NameTable<std::shared_ptr<const schedule::Calendar>> calendars;  // null if it has an error
  NameTable<expr::Value> profiles;                                 // their arguments
  NameTable<int> groups;                                           // their runs at once
};

}  // namespace cronwright::config
