#pragma once

#include <memory>
#include <span>

#include "config/binder.h"
#include "schedule/calendar.h"

namespace cronwright::config {

/// Reads `env` and `resources` from the top-level maps of a project's files: fills `environment`
/// and gives `symbols` its templates. Nothing in them is substituted.
void ReadResources(std::span<const Node> roots, const Context& context, Binder& binder,
                   Environment& environment, Symbols& symbols);

/// The calendar of one item of `calendars`; null after an error.
std::shared_ptr<const schedule::Calendar> ReadCalendar(const Node& item, const Settings& settings,
                                                       const Context& context);

/// The items under `key` in all of a project's files.
std::vector<Node> ItemsOf(std::span<const Node> roots, std::string_view key, Reporter& report);

}  // namespace cronwright::config
