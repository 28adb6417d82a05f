#include "cli/command.h"

#include "base/text.h"

namespace cronwright::cli {

std::string Option::explanation() const {
  return doc + (variable.empty() ? "" : fmt::format(" (or set {})", variable)) +
         (fallback.empty() ? "" : fmt::format(" (default {})", fallback));
}

const std::vector<std::string>& Arguments::All(const std::string& key) const {
  static const std::vector<std::string> kNone;
  const auto found = values.find(key);
  return found == values.end() ? kNone : found->second;
}

const std::string& Arguments::operator[](const std::string& key) const {
  static const std::string kNone;
  return Has(key) ? All(key).back() : kNone;
}

StatusOr<int64_t> Arguments::Number(const std::string& key, int64_t least, int64_t most) const {
  const std::optional<int64_t> number = ParseInt((*this)[key]);
  if (number && *number >= least && *number <= most) return *number;
  return Invalid("{} takes a whole number from {} to {}, not \"{}\"", key, least, most,
                 (*this)[key]);
}

void Walk(const Command& command, const std::string& path,
          const std::function<void(const Command&, const std::string& path)>& visit) {
  visit(command, path);
  for (const Command& sub : command.subcommands) Walk(sub, path + " " + sub.name, visit);
}

}  // namespace cronwright::cli
