#include "operations/projects/removals.h"

#include <map>
#include <set>

#include "base/text.h"
#include "store/projects/channel_names.h"
#include "store/projects/flows.h"
#include "store/runs/history.h"

namespace cronwright::operations {
namespace {

constexpr size_t kMostDescribed = 20;

}  // namespace

StatusOr<std::vector<std::string>> DescribeRemovals(store::Store& database,
                                                    std::span<const store::RemovedFlow> removed,
                                                    bool are_awaited) {
  std::vector<std::string> sentences;
  if (removed.empty()) return sentences;
  std::map<FlowId, std::vector<std::string>> dropped;
  ASSIGN_OR_RETURN(const auto pauses, store::ListPausesInForce(database, database.Now()));
  for (const Pause& pause : pauses) {
    dropped[pause.flow_id].push_back(fmt::format("its pause ({})", pause.reason));
  }
  std::set<FlowId> channels;
  for (const store::RemovedFlow& one : removed) {
    if (IsBuiltIn(one.name)) channels.insert(one.id);
  }
  ASSIGN_OR_RETURN(const auto counts, store::CountOpenRuns(database));
  for (const store::OpenCount& open : counts) {
    if (open.status != RunStatus::kQueued) continue;
    dropped[open.flow].push_back(
        channels.contains(open.flow) ? Count(open.count, "undelivered alert")
        : open.count == 1            ? "1 queued run or retry"
                                     : fmt::format("{} queued runs or retries", open.count));
  }
  for (const auto& [id, name, new_name] : removed) {
    const auto found = dropped.find(id);
    if (found == dropped.end()) continue;
    const std::string what = ListInWords(found->second, "and");
    if (!new_name.empty()) {
      sentences.push_back(fmt::format("{} is renamed to {}, which drops {}", name, new_name, what));
    } else {
      sentences.push_back(fmt::format("{} is removed, which drops {}{}", name, what,
                                      are_awaited ? " unless it is back within a minute" : ""));
    }
  }
  if (const int64_t more = std::ssize(sentences) - static_cast<int64_t>(kMostDescribed); more > 1) {
    sentences.resize(kMostDescribed);
    sentences.push_back(fmt::format("and so for {} more flows", more));
  }
  return sentences;
}

StatusOr<std::vector<std::string>> ForeseeRemovals(store::Store& database, const Project& project) {
  ASSIGN_OR_RETURN(std::vector<StoredFlow> flows, store::ListFlows(database, project.name));
  std::vector<StoredFlow*> all;
  std::vector<const StoredFlow*> deployed;
  for (StoredFlow& flow : flows) {
    all.push_back(&flow);
    if (flow.deployed) deployed.push_back(&flow);
  }
  store::RenumberChannels(all, project);
  return DescribeRemovals(database, store::FindRemovedFlows(std::move(deployed), project),
                          /*are_awaited=*/false);
}

}  // namespace cronwright::operations
