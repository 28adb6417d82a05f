#include "model/project.h"

namespace cronwright {

FlowPolicy& Flow::UnsharePolicy() {
  const auto own = std::make_shared<FlowPolicy>(*policy);
  policy = own;
  return *own;
}

const Entry* Flow::EntryFor(std::string_view key, std::optional<int> position) const {
  if (key.empty() && !position) return FirstEntry();
  const Entry* first = position && *position < std::ssize(entries) ? &entries[*position] : nullptr;
  for (const Entry& entry : entries) {
    if (entry.key == key && (!first || entry.source == first->source)) return &entry;
  }
  return first;
}

const Flow* Project::FindFlow(const std::string& flow) const {
  const auto found = flows_by_name.find(flow);
  return found == flows_by_name.end() ? nullptr : found->second;
}

}  // namespace cronwright
