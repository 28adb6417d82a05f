#include "yaml/tree_builder.h"

#include <algorithm>
#include <memory>

#include "base/utf8.h"

namespace cronwright::yaml {
namespace {

constexpr size_t kFewKeys = 16;

}  // namespace

TreeBuilder::TreeBuilder(Document& document, size_t source_size)
    : document_(document), max_weight_(std::max(kMaxAliasBytes, source_size * kMaxAliasFactor)) {}

template <typename T>
std::span<const T> TreeBuilder::Store(std::span<const T> items) {
  if (items.empty()) return {};
  T* kept = static_cast<T*>(document_.memory->allocate(items.size_bytes(), alignof(T)));
  std::uninitialized_copy(items.begin(), items.end(), kept);
  return {kept, items.size()};
}

std::string_view TreeBuilder::Keep(std::string_view text) {
  return {Store<char>(text).data(), text.size()};
}

void TreeBuilder::Add(Node node, size_t height) {
  pending_.push_back(node);
  if (!levels_.empty()) levels_.back().height = std::max(levels_.back().height, height);
}

void TreeBuilder::AddScalar(Node scalar, const char* anchor) {
  const size_t weight = sizeof(Node) + scalar.text().size();
  weight_ += weight;
  if (anchor != nullptr) anchors_[anchor] = {scalar, weight, 0};
  Add(scalar, 0);
}

bool TreeBuilder::AddAlias(const char* anchor, size_t position) {
  const Anchored& named = anchors_.at(anchor);
  weight_ += named.weight;
  if (weight_ > max_weight_) {
    document_.errors.push_back(
        {.message = fmt::format("aliases expand to more than {} MiB", max_weight_ >> 20),
         .offset = position,
         .hint = "repeat less through aliases of aliases"});
    return false;
  }
  Add(named.node, named.height);
  return CheckDepth(named.height, position);
}

bool TreeBuilder::CheckDepth(size_t height, size_t position) {
  if (levels_.size() + height <= kMaxDepth) return true;
  document_.errors.push_back(
      {.message = fmt::format("lists and maps are nested more than {} deep", kMaxDepth),
       .offset = position});
  return false;
}

bool TreeBuilder::Open(Node empty, const char* anchor) {
  levels_.push_back({empty, anchor != nullptr ? anchor : "", pending_.size(), weight_});
  weight_ += sizeof(Node);
  return CheckDepth(0, empty.position());
}

void TreeBuilder::Close() {
  const Level level = std::move(levels_.back());
  levels_.pop_back();
  const auto children = std::span<const Node>(pending_).subspan(level.first_child);
  const Node node = level.empty.is_map()
                        ? MakeMap(level.empty, children)
                        : Node::List(Store(children), level.empty.style(), level.empty.position());
  pending_.resize(level.first_child);
  if (!level.anchor.empty()) {
    anchors_[level.anchor] = {node, weight_ - level.weight_before, level.height + 1};
  }
  Add(node, level.height + 1);
}

Node TreeBuilder::TakeRoot() {
  const Node root = pending_.back();
  pending_.clear();
  anchors_.clear();
  return root;
}

Node TreeBuilder::MakeMap(const Node& empty, std::span<const Node> keys_and_values) {
  entries_.clear();
  keys_.clear();
  std::vector<Node> merged;
  for (size_t i = 0; i < keys_and_values.size(); i += 2) {
    const Node& key = keys_and_values[i];
    if (!key.is_scalar()) {
      document_.errors.push_back({.message = "a key must be text, not a list or a map",
                                  .offset = key.position(),
                                  .hint = "put a value that starts with { or [ in quotes"});
    } else if (key.text() == "<<" && key.style() == Style::kPlain) {
      merged.push_back(keys_and_values[i + 1]);
    } else if (!AddEntry({key, keys_and_values[i + 1]})) {
      document_.errors.push_back(
          {.message = fmt::format("the key \"{}\" is given twice", Abbreviate(key.text(), 60)),
           .offset = key.position(),
           .length = key.text().size(),
           .hint = "remove one, or start a new list item with \"- \""});
    }
  }
  for (const Node& value : merged) {
    for (const Node& map : value.is_list() ? value.items() : std::span(&value, 1)) Merge(map);
  }
  return Node::Map(Store<Entry>(entries_), empty.style(), empty.position());
}

void TreeBuilder::Merge(const Node& value) {
  if (!value.is_map()) {
    document_.errors.push_back({.message = "only maps can be merged with <<",
                                .offset = value.position(),
                                .hint = "write <<: *name, where &name marks a map"});
  }
  for (const Entry& entry : value.entries()) AddEntry(entry);
}

bool TreeBuilder::AddEntry(const Entry& entry) {
  const std::string_view key = entry.key.text();
  const auto few = std::span(entries_).first(std::min(entries_.size(), kFewKeys));
  if (std::ranges::any_of(few, [&](const Entry& e) { return e.key.text() == key; })) return false;
  if (few.size() == kFewKeys && !keys_.insert(key).second) return false;
  entries_.push_back(entry);
  return true;
}

}  // namespace cronwright::yaml
