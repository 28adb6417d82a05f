#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/strings/string_view.h>

namespace cronwright {

/// Debian 12 builds Abseil with a string_view type of its own. These two cross the border.
inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view FromAbsl(absl::string_view text) { return {text.data(), text.size()}; }

/// Keeps empty pieces.
std::vector<std::string_view> Split(std::string_view text, char separator);
std::string Join(const std::vector<std::string>& pieces, std::string_view separator);
std::string_view Trim(std::string_view text);
std::string ToLower(std::string_view text);
bool EqualsIgnoreCase(std::string_view a, std::string_view b);

/// The whole of `text` as a decimal number that fits, with an optional minus sign.
std::optional<int64_t> ParseInt(std::string_view text);

/// "1 flow", "2 flows".
std::string Count(int64_t count, std::string_view noun);

/// "a", "a or b", "a, b or c", for the conjunction "or".
std::string ListInWords(const std::vector<std::string>& items, std::string_view conjunction);

/// The hint `did you mean "x"?` for the candidate nearest to `given`; empty if none is near.
std::string DidYouMean(std::string_view given, const std::vector<std::string>& candidates);

}  // namespace cronwright
