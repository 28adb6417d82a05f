#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cronwright::runner {

/// Hides secrets in text: as they are, escaped for JSON or a URL, and line by line. Immutable.
class Masker {
 public:
  /// Anything shorter would turn up everywhere, and its mask would give it away.
  static constexpr size_t kMinSize = 3;

  explicit Masker(const std::vector<std::string>& secrets);

  std::string Mask(std::string_view text) const;

 private:
  std::vector<std::string> forms_;
};

}  // namespace cronwright::runner
