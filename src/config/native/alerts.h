#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "config/native/definitions.h"
#include "config/native/steps.h"
#include "yaml/derived_nodes.h"

namespace cronwright::config {

/// Reads `alert` and `heartbeat`, and adds to the project the flows that their shorthands stand
/// for.
class AlertReader {
 public:
  AlertReader(const Context& context, const Definitions& definitions, StepReader& steps)
      : context_(context), definitions_(definitions), steps_(steps) {}

  std::shared_ptr<const AlertChannels> Read(const Layers& settings, const Flow& flow);

  /// After all of them were read. `maps` are the flows as written.
  void Finish(const std::vector<Node>& maps);

 private:
  /// Marks in a template, each with the text that takes its place.
  using Blanks = std::vector<std::pair<std::string, std::string>>;

  std::shared_ptr<const AlertChannels> ReadShared(const Layer& layer);
  std::shared_ptr<const AlertChannels> ReadChannels(const Layer& layer);
  const Flow* ReadChannel(const Settings& item, const Node& at);
  const Flow* ReadMail(const Settings& mail, const Node& at);
  Flow& Expand(std::string_view kind, std::string_view blocks, const Blanks& blanks,
               const Node& at);
  Node Derive(const Node& node, const Blanks& blanks, size_t position);
  void AddHeartbeat(const Settings& url);

  Context context_;
  const Definitions& definitions_;
  StepReader& steps_;
  /// What `service` or `defaults` say, which most flows share.
  std::map<const Layer*, std::shared_ptr<const AlertChannels>> shared_;
  /// Equal shorthands are one channel.
  std::map<std::pair<std::string_view, Blanks>, Flow*> expanded_;
  yaml::DerivedNodes derived_;
};

}  // namespace cronwright::config
