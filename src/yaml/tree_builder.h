#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "yaml/document.h"

namespace cronwright::yaml {

/// Makes nodes of a parser's events, and does what libyaml leaves to its caller: aliases, `<<`,
/// repeated keys and limits. A method that returns false has recorded an error that ends the parse.
class TreeBuilder {
 public:
  TreeBuilder(Document& document, size_t source_size);

  /// `anchor` may be null.
  void AddScalar(Node scalar, const char* anchor);
  bool Knows(const char* anchor) const { return anchors_.contains(anchor); }
  /// Requires that the anchor is known.
  bool AddAlias(const char* anchor, size_t position);
  /// `empty` is the list or map without its content.
  bool Open(Node empty, const char* anchor);
  void Close();

  /// At the end of a document.
  Node TakeRoot();

  /// A copy of `text` that lasts as long as the document.
  std::string_view Keep(std::string_view text);

 private:
  struct Level {
    Node empty;
    std::string anchor;
    size_t first_child;    // in `pending_`
    size_t weight_before;  // of the document
    size_t height = 0;     // of its tallest child
  };
  struct Anchored {
    Node node;
    size_t weight;
    size_t height;
  };

  void Add(Node node, size_t height);
  bool CheckDepth(size_t height, size_t position);
  Node MakeMap(const Node& empty, std::span<const Node> keys_and_values);
  void Merge(const Node& value);
  bool AddEntry(const Entry& entry);
  template <typename T>
  std::span<const T> Store(std::span<const T> items);

  Document& document_;
  size_t max_weight_;
  size_t weight_ = 0;
  std::vector<Level> levels_;
  std::vector<Node> pending_;
  absl::flat_hash_map<std::string, Anchored> anchors_;
  // The map that is being made. Its keys are hashed only once there are many.
  std::vector<Entry> entries_;
  absl::flat_hash_set<std::string_view> keys_;
};

}  // namespace cronwright::yaml
