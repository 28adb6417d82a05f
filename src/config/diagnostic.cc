#include "config/diagnostic.h"

#include <fmt/core.h>

namespace cronwright::config {

std::string Render(const Diagnostic& diagnostic) {
  std::string text = diagnostic.file;
  if (diagnostic.line > 0) text += fmt::format(":{}:{}", diagnostic.line, diagnostic.column);
  text += fmt::format(": {}: {}\n", diagnostic.severity == Severity::kError ? "error" : "warning",
                      diagnostic.message);
  if (!diagnostic.caret.empty()) {
    text += fmt::format("  {}\n  {}\n", diagnostic.excerpt, diagnostic.caret);
  }
  if (!diagnostic.hint.empty()) text += fmt::format("  hint: {}\n", diagnostic.hint);
  return text;
}

std::string Render(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += Render(diagnostic);
  return text;
}

}  // namespace cronwright::config
