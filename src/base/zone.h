#pragma once

#include <string>
#include <string_view>

#include <absl/time/time.h>

#include "base/status.h"

namespace cronwright {

/// Loads a zone by its IANA name, and by nothing else: no path, no `localtime`. The error for an
/// unknown name is a TextError with the nearest real one as its hint.
StatusOr<absl::TimeZone> LoadZone(std::string_view name);

/// The IANA name of this machine's zone, from `TZ` or /etc/localtime; "UTC" if it has none.
std::string HostZoneName();

}  // namespace cronwright
