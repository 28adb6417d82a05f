#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace cronwright::io::http {

/// Unpacks one or more gzip members. Fails as soon as the result would pass `max_bytes`.
StatusOr<std::string> Gunzip(std::string_view packed, size_t max_bytes);

}  // namespace cronwright::io::http
