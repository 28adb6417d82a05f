#pragma once

#include <memory>
#include <string_view>

#include "io/http/url.h"

namespace cronwright::io::http {

/// The proxy that `http_proxy`, `https_proxy` and `no_proxy` (or their capitals) choose; null for
/// none.
StatusOr<std::shared_ptr<const Origin>> ProxyFor(const Origin& origin);

/// Whether `origin` is on loopback or in the list `no_proxy`: `*`, domains, addresses and IPv4
/// ranges, with commas between them and each with an optional port.
bool BypassesProxy(const Origin& origin, std::string_view no_proxy);

}  // namespace cronwright::io::http
