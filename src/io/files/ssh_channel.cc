#include "io/files/ssh_channel.h"

#include <chrono>

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <poll.h>

#include "base/file.h"
#include "io/files/path.h"
#include "io/memory_file.h"

namespace cronwright::io {
namespace {

constexpr int kPollMilliseconds = 100;
constexpr size_t kMaxKeyFileBytes = 16 << 20;

// A setting holds the text itself if it has one of `marks`, and otherwise names a file.
StatusOr<std::string> TextOrFile(const std::string& setting, const std::string& directory,
                                 std::initializer_list<std::string_view> marks) {
  for (const std::string_view mark : marks) {
    if (setting.find(mark) != std::string::npos) return setting + "\n";
  }
  return ReadFile(JoinPath(directory, setting), kMaxKeyFileBytes);
}

std::string FingerprintOf(ssh_session session) {
  ssh_key key = nullptr;
  unsigned char* hash = nullptr;
  size_t size = 0;
  ssh_get_server_publickey(session, &key);
  ssh_get_publickey_hash(key, SSH_PUBLICKEY_HASH_SHA256, &hash, &size);
  char* text = ssh_get_fingerprint_hash(SSH_PUBLICKEY_HASH_SHA256, hash, size);
  std::string fingerprint = text ? text : "unknown";
  ssh_string_free_char(text);
  ssh_clean_pubkey_hash(&hash);
  ssh_key_free(key);
  return fingerprint;
}

}  // namespace

SshChannel::SshChannel(const RemoteOptions& options) : options_(options), session_(ssh_new()) {}

SshChannel::~SshChannel() {
  ssh_disconnect(session_);
  ssh_free(session_);
}

Status SshChannel::Open() {
  std::string host = options_.host;
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
  const int port = options_.port != 0 ? options_.port : 22;
  const bool read_ssh_config = false;  // it could name another host, or a command to run
  const int no_delay = 1;
  ssh_options_set(session_, SSH_OPTIONS_HOST, host.c_str());
  ssh_options_set(session_, SSH_OPTIONS_PORT, &port);
  ssh_options_set(session_, SSH_OPTIONS_PROCESS_CONFIG, &read_ssh_config);
  ssh_options_set(session_, SSH_OPTIONS_NODELAY, &no_delay);
  if (!options_.username.empty()) {
    ssh_options_set(session_, SSH_OPTIONS_USER, options_.username.c_str());
  }
  MemoryFile known_hosts;
  if (!options_.known_hosts.empty()) {
    ASSIGN_OR_RETURN(const std::string lines,
                     TextOrFile(options_.known_hosts, options_.directory, {" ssh-", " ecdsa-"}));
    ASSIGN_OR_RETURN(known_hosts, MemoryFile::Create(lines));
    ssh_options_set(session_, SSH_OPTIONS_KNOWNHOSTS, known_hosts.path().c_str());
    ssh_options_set(session_, SSH_OPTIONS_GLOBAL_KNOWNHOSTS, known_hosts.path().c_str());
  }

  ssh_set_blocking(session_, 0);
  RETURN_IF_ERROR(Run([&] { return ssh_connect(session_); }));
  // libssh leaves the socket blocking, so a large write to a stalled server would never return.
  fcntl(ssh_get_fd(session_), F_SETFL, O_NONBLOCK);
  RETURN_IF_ERROR(CheckHostKey());
  RETURN_IF_ERROR(LogIn());
  channel_ = ssh_channel_new(session_);
  if (!channel_) return LastError();
  RETURN_IF_ERROR(Run([&] { return ssh_channel_open_session(channel_); }));
  return Run([&] { return ssh_channel_request_subsystem(channel_, "sftp"); });
}

Status SshChannel::Write(std::string_view data) {
  while (!data.empty()) {
    ASSIGN_OR_RETURN(const int size, Await(0, [&] {
                       return ssh_channel_write(channel_, data.data(), data.size());
                     }));
    if (size < 0) return LastError();
    data.remove_prefix(size);
  }
  return OkStatus();
}

Status SshChannel::Read(std::span<char> buffer) {
  while (!buffer.empty()) {
    ASSIGN_OR_RETURN(
        const int size, Await(0, [&] {
          const int read = ssh_channel_read_timeout(channel_, buffer.data(), buffer.size(), 0, 0);
          if (read != 0 && read != SSH_AGAIN) return read;
          return ssh_channel_is_eof(channel_) || !ssh_channel_is_open(channel_) ? SSH_ERROR : 0;
        }));
    if (size < 0) return LastError();
    buffer = buffer.subspan(size);
  }
  return OkStatus();
}

StatusOr<int> SshChannel::Await(int again, const std::function<int()>& attempt) {
  using Clock = std::chrono::steady_clock;
  auto last_activity = Clock::now();
  while (!cancellation_->cancelled()) {
    if (const int outcome = attempt(); outcome != again) return outcome;
    const bool has_unsent = (ssh_get_poll_flags(session_) & SSH_WRITE_PENDING) != 0;
    pollfd socket = {.fd = ssh_get_fd(session_),
                     .events = static_cast<int16_t>(has_unsent ? POLLIN | POLLOUT : POLLIN)};
    if (poll(&socket, 1, kPollMilliseconds) > 0) {
      last_activity = Clock::now();
    } else if (absl::FromChrono(Clock::now() - last_activity) >= options_.timeout) {
      return Failure("the server was silent for {}", WriteDuration(options_.timeout));
    }
  }
  return cancellation_->status();
}

Status SshChannel::Run(const std::function<int()>& step) {
  ASSIGN_OR_RETURN(const int outcome, Await(SSH_AGAIN, step));
  return outcome == SSH_OK ? OkStatus() : LastError();
}

Status SshChannel::CheckHostKey() {
  const ssh_known_hosts_e verdict = ssh_session_is_known_server(session_);
  if (verdict == SSH_KNOWN_HOSTS_OK) return OkStatus();
  if (verdict == SSH_KNOWN_HOSTS_ERROR) return LastError();
  if (verdict == SSH_KNOWN_HOSTS_CHANGED || verdict == SSH_KNOWN_HOSTS_OTHER) {
    return Failure(
        "the host key {} is not the known one; ask the server's owner before you change "
        "knownHosts",
        FingerprintOf(session_));
  }
  return Failure(
      "the host key {} is unknown; if the server's owner confirms it, put the output of "
      "`ssh-keyscan -p {} {}` in knownHosts",
      FingerprintOf(session_), options_.port != 0 ? options_.port : 22, options_.host);
}

Status SshChannel::LogIn() {
  int outcome = SSH_AUTH_DENIED;
  if (!options_.private_key.empty()) {
    ASSIGN_OR_RETURN(outcome, OfferKey());
  }
  if (outcome != SSH_AUTH_SUCCESS && outcome != SSH_AUTH_ERROR && !options_.password.empty()) {
    ASSIGN_OR_RETURN(outcome, OfferPassword());
  }
  if (outcome == SSH_AUTH_SUCCESS) return OkStatus();
  return Annotate(LastError(), "the login failed");
}

StatusOr<int> SshChannel::OfferKey() {
  ASSIGN_OR_RETURN(std::string text,
                   TextOrFile(options_.private_key, options_.directory, {"PRIVATE KEY-----"}));
  std::erase(text, '\r');
  ssh_key key = nullptr;
  const absl::Cleanup free_key = [&] { ssh_key_free(key); };
  if (ssh_pki_import_privkey_base64(text.c_str(), options_.passphrase.c_str(), nullptr, nullptr,
                                    &key) != SSH_OK) {
    return Invalid("privateKey is not an OpenSSH or PEM private key, or its passphrase is wrong");
  }
  return Await(SSH_AUTH_AGAIN, [&] { return ssh_userauth_publickey(session_, nullptr, key); });
}

StatusOr<int> SshChannel::OfferPassword() {
  const char* password = options_.password.c_str();
  ASSIGN_OR_RETURN(int outcome, Await(SSH_AUTH_AGAIN, [&] {
                     return ssh_userauth_password(session_, nullptr, password);
                   }));
  const int methods = ssh_userauth_list(session_, nullptr);
  if (outcome != SSH_AUTH_DENIED || (methods & SSH_AUTH_METHOD_PASSWORD) != 0 ||
      (methods & SSH_AUTH_METHOD_INTERACTIVE) == 0) {
    return outcome;
  }
  // This server asks for the password as a question, and may follow it with an empty round.
  for (int round = 0; round < 3; ++round) {
    ASSIGN_OR_RETURN(outcome, Await(SSH_AUTH_AGAIN, [&] {
                       return ssh_userauth_kbdint(session_, nullptr, nullptr);
                     }));
    if (outcome != SSH_AUTH_INFO) break;
    if (ssh_userauth_kbdint_getnprompts(session_) > 0) {
      ssh_userauth_kbdint_setanswer(session_, 0, password);
    }
  }
  return outcome;
}

Status SshChannel::LastError() const {
  const std::string_view cause = ssh_get_error(session_);
  return Failure("{}", cause.empty() ? "the server closed the connection" : cause);
}

}  // namespace cronwright::io
