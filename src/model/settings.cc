#include "model/settings.h"

#include <absl/strings/cord.h>

#include "base/text.h"

namespace cronwright {
namespace {

constexpr char kPathPayload[] = "cronwright/setting";

}  // namespace

const Settings& Settings::operator[](std::string_view key) const {
  static const Settings kAbsent;
  for (const Settings& item : items()) {
    if (item.key_ == key) return item;
  }
  return kAbsent;
}

std::vector<std::string> Settings::texts() const {
  std::vector<std::string> texts;
  for (const Settings& item : items()) texts.push_back(item.text());
  return texts;
}

std::optional<expr::Program> Settings::optional_expr() const {
  if (!*this) return std::nullopt;
  return expr();
}

Status SettingError(std::string_view path, std::string_view message) {
  Status status = Invalid("{}", message);
  status.SetPayload(kPathPayload, absl::Cord(ToAbsl(path)));
  return status;
}

std::string SettingPathOf(const Status& status) {
  return std::string(status.GetPayload(kPathPayload).value_or(absl::Cord()));
}

}  // namespace cronwright
