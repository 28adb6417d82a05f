#include "base/status.h"

#include <cerrno>
#include <system_error>

namespace cronwright {

Status Annotate(const Status& status, std::string_view context) {
  if (status.ok()) return status;
  return {status.code(), fmt::format("{}: {}", context, MessageOf(status))};
}

Status ErrnoFailure(std::string_view action) {
  const int number = errno;
  const auto code = number == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kUnknown;
  return {code, fmt::format("{}: {}", action, std::generic_category().message(number))};
}

}  // namespace cronwright
