// The input is the inside of an event, since little else would get past the outline's check.

#include <cstdint>
#include <cstdlib>

#include "schedule/calendar.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using cronwright::schedule::Calendar;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  Calendar::Decode(input).IgnoreError();
  const auto calendar = Calendar::Build(
      {.ics = fmt::format("BEGIN:VCALENDAR\nBEGIN:VEVENT\n{}\nEND:VEVENT\nEND:VCALENDAR", input)});
  if (!calendar.ok()) return 0;
  const std::string stored = (*calendar)->Encode();
  if (Calendar::Decode(stored).value()->Encode() != stored) std::abort();
  return 0;
}
