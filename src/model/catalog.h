#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "model/settings.h"

namespace cronwright {

class Block;

/// A connector at work: its pool of sockets, its token, its cache. Runs share one for as long as
/// the project's version and the secrets stay the same. Used and destroyed on the event loop.
class Connection {
 public:
  virtual ~Connection() = default;
};

struct ConnectorType {
  std::string name;
  std::string doc;
  std::vector<SettingSpec> settings;
  /// Optional. Called at load, when a setting that names a secret is present but has no text.
  Status (*check)(const Settings& settings) = nullptr;
  /// Called on the event loop with secrets filled in; must not block. `directory` is the project's.
  StatusOr<std::shared_ptr<Connection>> (*connect)(const Settings& settings,
                                                   const std::string& directory) = nullptr;
};

struct BlockType {
  /// Its use of stored values, by which `check` spots runs that may race.
  enum class State { kNone, kReads, kWrites };

  std::string name;
  std::string doc;
  /// Besides these, every block takes `name`, `timeout` and `retry`.
  std::vector<SettingSpec> settings;
  /// Called at load. May fail with a SettingError. A flow that a setting names is not filled in
  /// yet.
  StatusOr<std::unique_ptr<const Block>> (*create)(const Settings& settings) = nullptr;
  std::optional<Duration> default_timeout;
  State state = State::kNone;
};

/// Everything that a flow file can name. Outlives the projects that were loaded with it.
struct Catalog {
  std::vector<BlockType> blocks;
  std::vector<ConnectorType> connectors;
  /// What the steps of Concord files become, besides `blocks`. No native file can name them.
  std::vector<BlockType> concord_blocks;
};

}  // namespace cronwright
