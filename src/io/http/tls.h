#pragma once

#include <memory>
#include <string>

#include <openssl/types.h>

#include "io/cancellation.h"
#include "io/task.h"

namespace cronwright::io::http {

using TlsSession = std::unique_ptr<SSL, void (*)(SSL*)>;

/// A client's session on `socket`, before its handshake, that insists on a certificate for `host`.
/// It trusts the authorities in `ca_file`, else those in $SSL_CERT_FILE, else the system's.
Task<StatusOr<TlsSession>> NewTlsSession(int socket, const std::string& host,
                                         const std::string& ca_file, Cancellation& cancellation);

/// Why the latest call on `session` failed.
Status TlsFailure(const SSL* session);

}  // namespace cronwright::io::http
