#include "blocks/data/mail_parts.h"

#include "base/text.h"
#include "base/utf8.h"

namespace cronwright::blocks {
namespace {

using expr::Value;

constexpr size_t kMaxAddressListWeight = 1 << 20;

}  // namespace

std::span<const Value> ItemsOf(const Value& value) {
  if (value.is_list()) return value.AsList();
  return {&value, value.is_null() ? 0U : 1U};
}

StatusOr<Mailboxes> MailboxesOf(const Value& value) {
  if (value.weight() > kMaxAddressListWeight)
    return Invalid("there are too many addresses for one mail");
  Mailboxes mailboxes;
  for (const Value& item : ItemsOf(value)) {
    if (!item.is_string())
      return Invalid("an address is a string, not {}", expr::KindName(item.kind()));
    ASSIGN_OR_RETURN(const Mailboxes parsed, io::ParseMailboxes(item.AsString()));
    mailboxes.insert(mailboxes.end(), parsed.begin(), parsed.end());
  }
  return mailboxes;
}

Status AddressMail(const Value& fields, io::Mail& mail) {
  Mailboxes from;
  Mailboxes* const targets[] = {&from, &mail.to, &mail.cc, &mail.bcc, &mail.reply_to};
  for (size_t i = 0; i < std::size(targets); ++i) {
    const Value* given = fields.Find(kAddressFields[i]);
    StatusOr<Mailboxes> mailboxes = MailboxesOf(given != nullptr ? *given : Value());
    RETURN_IF_ERROR(Annotate(mailboxes.status(), kAddressFields[i]));
    *targets[i] = *std::move(mailboxes);
  }
  if (from.size() != 1) return Invalid("from must give one address, not {}", from.size());
  if (mail.Recipients().empty()) return Invalid("to, cc and bcc give no address");
  mail.from = from.front();
  mail.message_id = io::NewMessageId(mail.from);
  mail.date = Now();
  return OkStatus();
}

Status AddAttachment(io::Attachment attachment, io::Mail& mail, size_t& bytes) {
  bytes += attachment.content.size();
  if (bytes > kMaxAttachedBytes)
    return Invalid("the attachments are over {} MiB", kMaxAttachedBytes >> 20);
  mail.attachments.push_back(std::move(attachment));
  return OkStatus();
}

std::string DescribeSending(const io::Mail& mail, std::string_view server) {
  return fmt::format("send mail to {} through {}", Abbreviate(Join(mail.Recipients(), ", "), 500),
                     server);
}

}  // namespace cronwright::blocks
