#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "expr/value.h"
#include "io/mail/message.h"

// How values become the parts of a mail.

namespace cronwright::blocks {

using Mailboxes = std::vector<io::Mailbox>;

inline constexpr size_t kMaxAttachedBytes = 100 << 20;
inline constexpr std::string_view kAddressFields[] = {"from", "to", "cc", "bcc", "replyTo"};

/// The items of a list; any other value stands for a list of one, and null for none.
std::span<const expr::Value> ItemsOf(const expr::Value& value);

StatusOr<Mailboxes> MailboxesOf(const expr::Value& value);

/// Takes the kAddressFields from a map, and gives the mail its id and date.
Status AddressMail(const expr::Value& fields, io::Mail& mail);

/// `bytes` counts what is attached so far.
Status AddAttachment(io::Attachment attachment, io::Mail& mail, size_t& bytes);

/// "send mail to a@example.com through SERVER".
std::string DescribeSending(const io::Mail& mail, std::string_view server);

}  // namespace cronwright::blocks
