#pragma once

#include <cstddef>
#include <string_view>

#include "base/text_error.h"

namespace cronwright::yaml {

/// What libyaml says of a text that it cannot parse. Offsets are bytes.
struct Complaint {
  std::string_view problem;
  size_t offset = 0;
  /// What it was reading, and where that began; may be empty.
  std::string_view context;
  size_t context_offset = 0;
};

/// Puts a complaint in a user's terms, by looking for the common mistakes on its line.
TextError Explain(const Complaint& complaint, std::string_view source);

}  // namespace cronwright::yaml
