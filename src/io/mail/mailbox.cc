#include <algorithm>

#include <absl/strings/ascii.h>

#include "base/text.h"
#include "base/utf8.h"
#include "io/mail/message.h"

namespace cronwright::io {
namespace {

constexpr size_t kMaxAddressBytes = 254;

bool IsAddress(std::string_view text) {
  const size_t at = text.find('@');
  return at != 0 && at != std::string_view::npos && at == text.rfind('@') && !text.ends_with('@') &&
         text.size() <= kMaxAddressBytes &&
         text.find_first_of(" <>()[],;:\\\"") == std::string_view::npos;
}

std::string Unquote(std::string_view name) {
  if (name.size() < 2 || !name.starts_with('"') || !name.ends_with('"')) return std::string(name);
  std::string plain;
  for (size_t i = 1; i + 1 < name.size(); ++i) plain += name[name[i] == '\\' ? ++i : i];
  return plain;
}

StatusOr<Mailbox> ParseMailbox(std::string_view text) {
  Mailbox mailbox = {.address = std::string(text)};
  if (const size_t open = text.rfind('<'); open != std::string_view::npos && text.ends_with('>')) {
    mailbox.name = Unquote(Trim(text.substr(0, open)));
    mailbox.address = Trim(text.substr(open + 1, text.size() - open - 2));
  }
  if (IsAddress(mailbox.address)) return mailbox;
  return Invalid(
      "\"{}\" is not a mail address; write name@example.com, or \"A name\" <name@example.com>",
      Abbreviate(text, 100));
}

}  // namespace

StatusOr<std::vector<Mailbox>> ParseMailboxes(std::string_view text) {
  text = Trim(text);
  if (std::ranges::any_of(text, absl::ascii_iscntrl)) {
    return Invalid("an address holds a line break or another control character");
  }
  std::vector<Mailbox> mailboxes;
  while (!text.empty()) {
    size_t end = 0;
    for (bool quoted = false; end < text.size(); ++end) {
      if (!quoted && (text[end] == ',' || text[end] == ';')) break;
      if (text[end] == '"') quoted = !quoted;
      if (text[end] == '\\') ++end;
    }
    if (const std::string_view item = Trim(text.substr(0, end)); !item.empty()) {
      ASSIGN_OR_RETURN(mailboxes.emplace_back(), ParseMailbox(item));
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return mailboxes;
}

}  // namespace cronwright::io
