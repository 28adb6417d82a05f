#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/time.h"

namespace cronwright::io {

/// Made by ParseMailboxes(), after which it is safe in a header and in an SMTP command.
struct Mailbox {
  std::string name;
  std::string address;
};

/// Reads `a@example.com, "Last, First" <b@example.com>`. Semicolons also separate.
StatusOr<std::vector<Mailbox>> ParseMailboxes(std::string_view text);

struct Attachment {
  std::string filename;
  std::string content_type;
  std::string content;
};

struct Mail {
  Mailbox from;
  std::vector<Mailbox> to;
  std::vector<Mailbox> cc;
  std::vector<Mailbox> bcc;
  std::vector<Mailbox> reply_to;
  std::string subject;
  std::string text;
  std::string html;
  std::vector<Attachment> attachments;
  /// With its angle brackets.
  std::string message_id;
  Time date;

  /// Each address of `to`, `cc` and `bcc`, once.
  std::vector<std::string> Recipients() const;
};

std::string NewMessageId(const Mailbox& from);

/// The message as MIME, in short lines that end in CRLF.
StatusOr<std::string> ComposeMail(const Mail& mail);

}  // namespace cronwright::io
