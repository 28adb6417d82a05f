#pragma once

#include <string>
#include <vector>

namespace cronwright {

/// The slots of the variables that blocks' expressions see.
enum class BlockVariable { kBody, kVars, kEnv, kEventId, kCorrelationId, kNow, kInitiator, kEvent };

inline std::vector<std::string> BlockVariableNames() {
  return {"body", "vars", "env", "eventID", "correlationID", "now", "initiator", "event"};
}

/// The slots of the variables that a payload sees.
enum class PayloadVariable { kNow, kSettings, kEvent };

inline std::vector<std::string> PayloadVariableNames() { return {"now", "settings", "event"}; }

}  // namespace cronwright
