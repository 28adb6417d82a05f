#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace cronwright {

/// `bytes` bytes from the system's secure generator, as twice as many hex digits.
std::string RandomHex(size_t bytes);

/// SHA-256 as hex digits.
std::string Digest(std::string_view data);

/// A well-mixed hash that is the same on every machine and in every release.
uint64_t StableHash(std::string_view data);

}  // namespace cronwright
