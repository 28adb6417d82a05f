#include "config/crontab/names.h"

#include <algorithm>
#include <functional>
#include <map>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "base/digest.h"
#include "base/text.h"

namespace cronwright::config::crontab {
namespace {

constexpr size_t kMaxNameSize = 40;

// Commands that only prepare for the job's real work, and words that only lead up to it.
constexpr std::string_view kPreludes =
    " . [ [[ cd command export fi done for set sleep source test umask ";
constexpr std::string_view kWrappers =
    " ! bash bundle chronic do else env exec flock if ionice nice node nohup perl php python "
    "python2 python3 ruby run-parts sh sudo then time timeout ";

bool IsAmong(std::string_view word, std::string_view list) {
  return list.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

// Lower-case letters and digits, with dashes between their runs.
std::string Slug(std::string_view text) {
  std::string slug;
  for (char c : text) {
    if (absl::ascii_isalnum(c)) {
      slug += absl::ascii_tolower(c);
    } else if (!slug.empty() && slug.back() != '-') {
      slug += '-';
    }
  }
  slug.resize(std::min(slug.size(), kMaxNameSize));
  if (slug.ends_with('-')) slug.pop_back();
  return slug;
}

std::string_view WithoutScriptSuffix(std::string_view file) {
  const size_t dot = file.rfind('.');
  const bool is_script =
      dot != std::string_view::npos && IsAmong(file.substr(dot + 1), " sh py php pl rb js bash ");
  return is_script ? file.substr(0, dot) : file;
}

// The program of one simple command, and its subcommand if it seems to have one.
std::string NameOfPart(std::string_view part) {
  std::string name;
  for (absl::string_view piece :
       absl::StrSplit(ToAbsl(part), absl::ByAnyChar(" \t(){}"), absl::SkipEmpty())) {
    const std::string_view word = FromAbsl(piece);
    if (word.find_first_of("<>#") != std::string_view::npos) break;
    if (word.starts_with('-')) {
      if (word == "-e") break;  // code follows
      continue;
    }
    if (!name.empty()) {
      const bool is_plain = std::ranges::all_of(
          word, [](char c) { return absl::ascii_islower(c) || c == '-' || c == '_' || c == ':'; });
      return is_plain ? Slug(fmt::format("{} {}", name, word)) : name;
    }
    const std::string_view file = word.substr(word.rfind('/') + 1);
    if (IsAmong(file, kPreludes)) break;
    const bool leads_up = IsAmong(file, kWrappers) || absl::ascii_isdigit(word[0]) ||
                          word.find('=') != std::string_view::npos || word.ends_with(".lock");
    if (!leads_up) name = Slug(WithoutScriptSuffix(file));
  }
  return name;
}

std::string NameOfCommand(std::string_view command) {
  for (absl::string_view part : absl::StrSplit(ToAbsl(command), absl::ByAnyChar("&|;"))) {
    if (std::string name = NameOfPart(FromAbsl(part)); !name.empty()) return name;
  }
  return "job";
}

// A name, and what can tell it from its namesakes: first `identity`, then `detail` too.
struct Claim {
  std::string* name;
  std::string identity;
  std::string detail;
};

void ChangeNamesakes(std::vector<Claim>& claims, const std::function<void(Claim&)>& change) {
  std::map<std::string, int> uses;
  for (const Claim& claim : claims) ++uses[*claim.name];
  for (Claim& claim : claims) {
    if (uses[*claim.name] > 1) change(claim);
  }
}

std::string Tag(std::string_view text) { return fmt::format("-{:04x}", StableHash(text) & 0xffff); }

}  // namespace

void GiveNames(Table& table) {
  std::vector<Claim> claims;
  for (Job& job : table.jobs) {
    job.name = NameOfCommand(job.command);
    claims.push_back({&job.name, job.command + job.input,
                      fmt::format("{} {} {}", job.timing.schedule, job.timezone, job.user)});
  }
  for (Mail& mail : table.mails) {
    mail.flow = Slug("mail " + mail.to);
    claims.push_back({&mail.flow, mail.to, mail.from});
  }
  ChangeNamesakes(claims, [](Claim& claim) { *claim.name += Tag(claim.identity); });
  ChangeNamesakes(claims, [](Claim& claim) { *claim.name += Tag(claim.detail); });
  // No other name holds an underscore.
  std::map<std::string, int> seen;
  ChangeNamesakes(claims, [&](Claim& claim) {
    const int ordinal = ++seen[*claim.name];
    if (ordinal > 1) *claim.name += fmt::format("_{}", ordinal);
  });
}

}  // namespace cronwright::config::crontab
