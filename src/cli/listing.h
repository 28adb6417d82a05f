#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "cli/output.h"
#include "operations/access_views.h"

namespace cronwright::cli {

/// Prints a table, or with `--json` one object a line. `if_none` is remarked for no items.
template <typename Item, typename RowOf>
void PrintListing(const Arguments& arguments, const std::vector<Item>& items,
                  std::string_view if_none, Table table, RowOf row_of) {
  if (items.empty()) return Remark(if_none);
  if (arguments.Has("--json")) {
    for (const Item& item : items) PrintJson(operations::View(item));
    return;
  }
  for (const Item& item : items) table.Add(row_of(item));
  table.Print();
}

inline std::string ShowUtc(Time time) { return ShowTime(time, absl::UTCTimeZone()); }
inline std::string OrDash(const std::string& text) { return text.empty() ? "-" : text; }

}  // namespace cronwright::cli
