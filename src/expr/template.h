#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/status.h"

namespace cronwright::expr {

struct TemplateCode;

/// How deep templates may render one another.
inline constexpr int kMaxTemplateNesting = 8;

/// Text with `{{ CEL }}` spans. Immutable, cheap to copy and thread-safe. A program renders it
/// through `templateResource(name)`, with that program's variables.
class Template {
 public:
  /// With `is_html` each span is escaped unless it is `{{ raw(x) }}` or renders another HTML
  /// template. Errors are TextErrors with offsets into `text`. Variables are checked later, against
  /// the scope of each program that names this template.
  static StatusOr<Template> Parse(std::string_view text, bool is_html);

  const TemplateCode& code() const { return *code_; }

 private:
  explicit Template(std::shared_ptr<const TemplateCode> code) : code_(std::move(code)) {}

  std::shared_ptr<const TemplateCode> code_;
};

/// A project's templates by name.
using TemplateSet = std::map<std::string, Template, std::less<>>;

}  // namespace cronwright::expr
