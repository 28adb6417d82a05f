#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/spreadsheet/spreadsheet.h"

// How people and spreadsheets spell values. Each gives nothing for text that is no such value.

namespace cronwright::io {

/// `-1,234.50` or `1.5E+10`, where `decimal` is `.`; `1.234,50` or `1 234,50`, where it is `,`.
/// Unless `forced`, text that is more likely a code is no number: `007`, `+4930123`,
/// `10.100.100.100`, or more digits than a double holds.
std::optional<double> ReadNumber(std::string_view text, char decimal, bool forced);

/// Gives the form that Cell describes. `order`, which is not kAuto, decides `01/02/2027`; unless
/// `forced`, `01.02.2027` has its day first either way, as it does wherever dots are used.
std::optional<std::string> ReadDate(std::string_view text, DateOrder order, bool forced);

std::optional<bool> ReadBoolean(std::string_view text);

}  // namespace cronwright::io
