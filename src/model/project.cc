#include "model/project.h"

namespace cronwright {

const Entry* Flow::EntryFor(std::string_view key) const {
  for (const Entry& entry : entries) {
    if (entry.key == key) return &entry;
  }
  return entries.empty() ? nullptr : &entries.front();
}

const Flow* Project::FindFlow(const std::string& flow) const {
  const auto found = flows_by_name.find(flow);
  return found == flows_by_name.end() ? nullptr : found->second;
}

}  // namespace cronwright
