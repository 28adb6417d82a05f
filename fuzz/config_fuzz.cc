#include <cstdint>
#include <cstdlib>

#include "base/utf8.h"
#include "config/test_project.h"

// Any text gives either a project or an error, and diagnostics that a terminal can show.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cronwright;
  const std::string text(reinterpret_cast<const char*>(data), size);
  const config::Loaded loaded = config::LoadText(text, {{"t.tmpl", "at {{ now }}"}});
  bool has_error = false;
  for (const config::Diagnostic& diagnostic : loaded.diagnostics) {
    has_error = has_error || diagnostic.severity == config::Severity::kError;
    if (!IsValidUtf8(diagnostic.excerpt + diagnostic.message)) std::abort();
  }
  if (has_error == (loaded.project != nullptr)) std::abort();
  return 0;
}
