#pragma once

#include <bit>
#include <cstdint>

namespace cronwright::schedule {

/// A set of numbers from 0 to 62.
using Bits = uint64_t;

constexpr Bits Bit(int number) { return Bits{1} << number; }
constexpr Bits BitRange(int first, int last) { return Bit(last + 1) - Bit(first); }
constexpr bool Has(Bits bits, int number) { return (bits >> number & 1) != 0; }
constexpr int Size(Bits bits) { return std::popcount(bits); }
constexpr int CountBelow(Bits bits, int number) { return Size(bits & (Bit(number) - 1)); }

/// These three require a set that is not empty. A `step` is 1 for upwards and -1 for downwards.
constexpr int Lowest(Bits bits) { return std::countr_zero(bits); }
constexpr int Highest(Bits bits) { return 63 - std::countl_zero(bits); }
constexpr int First(Bits bits, int step) { return step > 0 ? Lowest(bits) : Highest(bits); }

/// The members from `number` on, itself included. `number` may be -1.
constexpr Bits From(Bits bits, int number, int step) {
  return step > 0 ? bits >> number << number : bits & (Bit(number + 1) - 1);
}

}  // namespace cronwright::schedule
