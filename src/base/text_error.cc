#include "base/text_error.h"

#include <absl/strings/cord.h>

#include "base/text.h"

namespace cronwright {
namespace {

constexpr char kPlacePayload[] = "cronwright/place";
constexpr std::string_view kBeforeHint = "; ";

}  // namespace

Status ToStatus(const TextError& error) {
  Status status =
      Invalid("{}{}{}", error.message, error.hint.empty() ? "" : kBeforeHint, error.hint);
  const std::string place =
      fmt::format("{} {} {}", error.offset, error.length, error.message.size());
  // Not Cord(std::string&&): clang 19 and the GCC that built Abseil name that symbol differently.
  status.SetPayload(kPlacePayload, absl::Cord(ToAbsl(place)));
  return status;
}

TextError ToTextError(const Status& status) {
  const std::string_view whole = MessageOf(status);
  const auto payload = status.GetPayload(kPlacePayload);
  if (!payload) return {.message = std::string(whole)};
  const std::string place(*payload);
  const std::vector<std::string_view> numbers = Split(place, ' ');
  const size_t message_size = *ParseInt(numbers[2]);
  return {
      .message = std::string(whole.substr(0, message_size)),
      .offset = static_cast<size_t>(*ParseInt(numbers[0])),
      .length = static_cast<size_t>(*ParseInt(numbers[1])),
      .hint = std::string(whole.substr(std::min(whole.size(), message_size + kBeforeHint.size())))};
}

}  // namespace cronwright
