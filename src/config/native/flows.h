#pragma once

#include <deque>
#include <vector>

#include "config/native/alerts.h"
#include "config/native/definitions.h"
#include "config/native/sources.h"
#include "config/native/steps.h"

namespace cronwright::config {

/// Reads the items of `flows`.
class FlowReader {
 public:
  FlowReader(const Context& context, Binder& binder, const Definitions& definitions,
             SourceReader& sources, StepReader& steps)
      : context_(context),
        binder_(binder),
        definitions_(definitions),
        sources_(sources),
        steps_(steps),
        alerts_(context, definitions, steps) {}

  /// `maps` are the project's flows as written, in the order in which they were declared.
  void ReadAll(const std::vector<Node>& maps);

 private:
  void Read(const Node& map, Flow& flow);
  void ReadBlocks(const Node& map, Flow& flow);
  void ReadPolicy(const Layers& settings, Flow& flow);
  void ReadWatch(const Layers& settings, const Flow& flow, FlowPolicy& policy);
  std::shared_ptr<const FlowPolicy> Share(FlowPolicy policy);
  void WarnOfStalls(const Layers& settings, const Flow& flow);

  Context context_;
  Binder& binder_;
  const Definitions& definitions_;
  SourceReader& sources_;
  StepReader& steps_;
  AlertReader alerts_;
  std::deque<std::shared_ptr<const FlowPolicy>> recent_policies_;
  // Owns the blocks that `run:` stands for, since the step reader knows lists by their address.
  std::deque<yaml::Entry> run_blocks_;
};

}  // namespace cronwright::config
