#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <optional>
#include <string_view>
#include <vector>

#include "base/text_error.h"
#include "yaml/node.h"

namespace cronwright::yaml {

inline constexpr size_t kMaxBytes = size_t{256} << 20;
/// Levels of lists and maps, counted through aliases.
inline constexpr size_t kMaxDepth = 200;
/// With its aliases written out, a document may weigh this much, or kMaxAliasFactor times its own
/// size. Each value weighs its text plus 16 bytes.
inline constexpr size_t kMaxAliasBytes = size_t{64} << 20;
inline constexpr size_t kMaxAliasFactor = 50;

/// A parsed text. Its nodes point into that text, which must outlive it. Immutable.
struct Document {
  /// Null for an empty text. Unset if a mistake kept the text from being read to its end.
  std::optional<Node> root;
  /// Offsets are positions, as those of nodes. A text with errors may still have a root, so that
  /// its reader can report more: of a repeated key the first value is kept.
  std::vector<TextError> errors;
  std::unique_ptr<std::pmr::monotonic_buffer_resource> memory;
};

/// Reads UTF-8, with or without a byte order mark, and with any line ends. Empty documents are
/// passed over, and a second one with content is an error. `origin` is added to every position,
/// so that the nodes of several texts can be told apart.
Document Parse(std::string_view text, size_t origin = 0);

}  // namespace cronwright::yaml
