#include "runner/masker.h"

#include <algorithm>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "base/text.h"
#include "expr/json.h"

namespace cronwright::runner {
namespace {

// A line of a secret is masked on its own only if it is more than a bracket or a short word.
constexpr size_t kMinLineSize = 6;

std::string JsonEscaped(std::string_view text) {
  std::string quoted;
  expr::AppendJsonString(text, quoted);
  return quoted.substr(1, quoted.size() - 2);
}

std::string UrlEscaped(std::string_view text, std::string_view unescaped) {
  std::string escaped;
  for (char c : text) {
    const bool plain = absl::ascii_isalnum(c) || unescaped.find(c) != std::string_view::npos;
    escaped += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return escaped;
}

}  // namespace

Masker::Masker(const std::vector<std::string>& secrets) {
  std::set<std::string> forms;
  for (const std::string& secret : secrets) {
    if (secret.size() < kMinSize) continue;
    const std::string in_query = UrlEscaped(secret, "-._~");
    forms.insert({secret, JsonEscaped(secret), JsonEscaped(JsonEscaped(secret)), in_query,
                  absl::StrReplaceAll(in_query, {{"%20", "+"}}),
                  UrlEscaped(secret, "-._~!$&'()*+,;=:@/")});
    for (std::string_view line : Split(secret, '\n')) {
      if (Trim(line).size() >= kMinLineSize) forms.emplace(Trim(line));
    }
  }
  forms_.assign(forms.begin(), forms.end());
}

// Marks first and replaces afterwards, so that secrets which overlap leave no part of either.
std::string Masker::Mask(std::string_view text) const {
  std::vector<std::pair<size_t, size_t>> hidden;
  for (const std::string& form : forms_) {
    for (size_t at = text.find(form); at != std::string_view::npos;
         at = text.find(form, at + form.size())) {
      hidden.emplace_back(at, at + form.size());
    }
  }
  std::ranges::sort(hidden);
  std::string masked;
  size_t done = 0;
  for (const auto& [begin, end] : hidden) {
    if (begin >= done) masked.append(text.substr(done, begin - done)).append("***");
    done = std::max(done, end);
  }
  return masked.append(text.substr(done));
}

}  // namespace cronwright::runner
