#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace cronwright::config {

enum class Severity { kError, kWarning };

/// A mistake in a project's files, or something that is valid but probably not meant.
struct Diagnostic {
  Severity severity = Severity::kError;
  std::string file;
  /// From 1, the column in characters. Both are 0 for what concerns a whole file.
  size_t line = 0;
  size_t column = 0;
  std::string message;
  std::string hint;  // the likely fix; may be empty
  /// The source line, cut short around the caret, and the line with the caret that goes below it.
  /// Credentials are starred out. Both are empty where there is no line, and for `.env` files.
  std::string excerpt;
  std::string caret;
};

/// For a terminal, ending in a newline:
///
///     jobs.yaml:3:5: error: unknown key "schedul" in a flow
///           schedul: "@daily"
///           ^~~~~~~
///       hint: did you mean "schedule"?
std::string Render(const Diagnostic& diagnostic);
std::string Render(const std::vector<Diagnostic>& diagnostics);

}  // namespace cronwright::config
