#include "store/projects/channel_names.h"

#include <algorithm>
#include <map>
#include <set>

#include "model/alert_flows.h"

namespace cronwright::store {
namespace {

// Its name without the number.
std::string_view KindOfChannel(std::string_view name) { return name.substr(0, name.find('-')); }

bool AlertsTo(const Flow& flow, const Flow& channel) {
  return std::ranges::count(flow.policy->alerts(), channel.name, &AlertChannel::flow) > 0;
}

class ChannelMatch {
 public:
  ChannelMatch(const std::vector<StoredFlow*>& flows, const Project& next) : next_(next) {
    for (StoredFlow* flow : flows) {
      if (IsBuiltIn(flow->name)) unmatched_.push_back(flow);
      const FlowPolicy policy = FlowPolicy::Decode(flow->last_policy);
      for (const AlertChannel& channel : policy.alerts()) {
        std::vector<const Flow*>& staying = users_[channel.flow];
        if (const Flow* stays = next.FindFlow(flow->name)) staying.push_back(stays);
      }
    }
    // Deployed ones first: one that is gone may have had the address that another has now.
    std::ranges::sort(unmatched_, {},
                      [](const StoredFlow* flow) { return std::pair(!flow->deployed, flow->id); });
    for (const Flow& channel : std::ranges::subrange(WrittenFlowsOf(next).end(), next.flows.end()))
      by_address_[channel.fingerprint] = &channel;
  }

  std::vector<StoredFlow*> Rename() {
    Match([this](const StoredFlow& old) {
      const auto same = by_address_.find(old.fingerprint);
      return same == by_address_.end() ? nullptr : same->second;
    });
    Match([this](const StoredFlow& old) { return EditOf(old); });
    std::set<std::string> taken;
    for (const StoredFlow* old : unmatched_) taken.insert(old->name);
    int number = 1;
    for (StoredFlow* old : unmatched_) {
      if (!next_.FindFlow(old->name)) continue;
      std::string name;
      do {
        name = fmt::format("{}-{}", KindOfChannel(old->name), ++number);
      } while (next_.FindFlow(name) || taken.contains(name));
      SetName(*old, name);
    }
    return std::move(renamed_);
  }

 private:
  // `heir_of` returns the channel that an old one goes on as, or null.
  template <typename HeirOf>
  void Match(HeirOf heir_of) {
    std::erase_if(unmatched_, [&](StoredFlow* old) {
      const Flow* heir = heir_of(*old);
      if (!heir || !matched_.insert(heir).second) return false;
      SetName(*old, heir->name);
      return true;
    });
  }

  // The new channel that all the flows which had the old one, and are still there, now have. A
  // heartbeat, or a channel of the service that no flow inherits, has only its name to go by.
  const Flow* EditOf(const StoredFlow& old) const {
    const auto users = users_.find(old.name);
    if (users == users_.end()) {
      const Flow* same = next_.FindFlow(old.name);
      const auto has_it = [&](const Flow& flow) { return AlertsTo(flow, *same); };
      return same && std::ranges::none_of(next_.flows, has_it) ? same : nullptr;
    }
    if (users->second.empty()) return nullptr;
    for (const AlertChannel& named : users->second.front()->policy->alerts()) {
      const Flow* channel = next_.FindFlow(named.flow);
      const auto has_it = [&](const Flow* flow) { return AlertsTo(*flow, *channel); };
      if (KindOfChannel(named.flow) == KindOfChannel(old.name) && !matched_.contains(channel) &&
          std::ranges::all_of(users->second, has_it)) {
        return channel;
      }
    }
    return nullptr;
  }

  void SetName(StoredFlow& old, const std::string& name) {
    if (std::exchange(old.name, name) != name) renamed_.push_back(&old);
  }

  const Project& next_;
  std::vector<StoredFlow*> unmatched_;
  std::map<int64_t, const Flow*> by_address_;
  std::set<const Flow*> matched_;
  // For each channel that a stored flow has, those of its flows that are in `next_`.
  std::map<std::string, std::vector<const Flow*>> users_;
  std::vector<StoredFlow*> renamed_;
};

}  // namespace

std::vector<StoredFlow*> RenumberChannels(const std::vector<StoredFlow*>& flows,
                                          const Project& next) {
  if (WrittenFlowsOf(next).size() == next.flows.size()) return {};
  return ChannelMatch(flows, next).Rename();
}

}  // namespace cronwright::store
