#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "yaml/node.h"

namespace cronwright::yaml {

/// The position at which byte `offset` of `scalar.text()` is written, whatever quotes, escapes,
/// folds and indentation come before it. `source` and `origin` are what Parse was given.
size_t PositionInScalar(const Node& scalar, size_t offset, std::string_view source,
                        size_t origin = 0);

struct Place {
  size_t line = 0;    // from 1
  size_t column = 0;  // from 1, in characters
  std::string_view line_text;
  size_t offset_in_line = 0;  // in bytes
};

/// Turns byte offsets into lines and columns. `text` must outlive it.
class LineIndex {
 public:
  explicit LineIndex(std::string_view text);

  Place PlaceOf(size_t offset) const;

 private:
  std::string_view text_;
  std::vector<size_t> starts_;
};

}  // namespace cronwright::yaml
