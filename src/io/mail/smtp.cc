#include "io/mail/smtp.h"

#include <array>

#include <unistd.h>

#include "io/curl_session.h"

namespace cronwright::io {
namespace {

using enum SmtpOptions::Security;

std::string UrlOf(const SmtpOptions& options) {
  const bool is_ipv6 = options.host.find(':') != std::string::npos;
  std::array<char, 256> own_name{};  // the URL's path is the name in the greeting
  gethostname(own_name.data(), own_name.size() - 1);
  return fmt::format("{}://{}:{}/{}", options.security == kTls ? "smtps" : "smtp",
                     is_ipv6 ? "[" + options.host + "]" : options.host, options.port,
                     own_name.data());
}

}  // namespace

SmtpClient::SmtpClient(const SmtpOptions& options)
    : url_(UrlOf(options)),
      session_(
          std::make_unique<CurlSession>(CurlSessionOptions{.username = options.username,
                                                           .password = options.password,
                                                           .require_tls = options.security != kNone,
                                                           .ca_file = options.ca_file,
                                                           .timeout = options.timeout})) {}

SmtpClient::~SmtpClient() = default;

Status SmtpClient::Send(const Mail& mail, const Cancellation& cancellation) {
  ASSIGN_OR_RETURN(const std::string message, ComposeMail(mail));
  const CurlStrings recipients = ToCurlStrings(mail.Recipients());
  session_->Begin(url_, cancellation);
  session_->Set(CURLOPT_MAIL_FROM, mail.from.address.c_str());
  session_->Set(CURLOPT_MAIL_RCPT, recipients.get());
  // Announced, so that a server with a size limit can refuse at once.
  session_->Set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(message.size()));
  session_->Upload(
      [rest = std::string_view(message)]() mutable { return std::exchange(rest, {}); });
  Status sent = session_->Finish();
  if (session_->outcome() == CURLE_USE_SSL_FAILED) {
    return Failure(
        "the server does not offer STARTTLS; for a relay that you trust without it, "
        "set `security: none`");
  }
  if (session_->outcome() == CURLE_SSL_CONNECT_ERROR && url_.starts_with("smtps")) {
    return Failure("{}; for a server that starts in plain text, set `security: starttls`",
                   MessageOf(sent));
  }
  return sent;
}

}  // namespace cronwright::io
