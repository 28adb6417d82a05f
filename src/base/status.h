#pragma once

#include <string_view>
#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/core.h>

namespace cronwright {

using absl::OkStatus;
using absl::Status;
using absl::StatusOr;

/// The user's input is at fault. Commands exit with status 2.
template <typename... Args>
Status Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Args>(args)...));
}

/// An operation did not work. Commands exit with status 1.
template <typename... Args>
Status Failure(fmt::format_string<Args...> format, Args&&... args) {
  return absl::UnknownError(fmt::format(format, std::forward<Args>(args)...));
}

/// The message of `status`. Abseil may have a string_view type of its own.
inline std::string_view MessageOf(const Status& status) {
  return {status.message().data(), status.message().size()};
}

/// Puts "context: " before the message and keeps the code. OK stays OK.
Status Annotate(const Status& status, std::string_view context);

/// A failure that reads "action: " and then the system's words for `errno`.
Status ErrnoFailure(std::string_view action);

}  // namespace cronwright

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are keywords and declarations.
#define CRONWRIGHT_JOIN_(a, b) a##b
#define CRONWRIGHT_JOIN(a, b) CRONWRIGHT_JOIN_(a, b)
#define CRONWRIGHT_CHECK_(leave, ...)                                       \
  do {                                                                      \
    if (absl::Status checked = (__VA_ARGS__); !checked.ok()) leave checked; \
  } while (false)
#define CRONWRIGHT_ASSIGN_(leave, result, target, ...) \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) leave std::move(result).status();  \
  target = *std::move(result)

#define RETURN_IF_ERROR(...) CRONWRIGHT_CHECK_(return, __VA_ARGS__)
#define CO_RETURN_IF_ERROR(...) CRONWRIGHT_CHECK_(co_return, __VA_ARGS__)
#define ASSIGN_OR_RETURN(target, ...) \
  CRONWRIGHT_ASSIGN_(return, CRONWRIGHT_JOIN(result_, __LINE__), target, __VA_ARGS__)
#define CO_ASSIGN_OR_RETURN(target, ...) \
  CRONWRIGHT_ASSIGN_(co_return, CRONWRIGHT_JOIN(result_, __LINE__), target, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
