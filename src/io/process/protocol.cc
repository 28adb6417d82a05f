#include "io/process/protocol.h"

#include <cstring>

#include <sys/socket.h>

#include "base/text.h"

namespace cronwright::io::process {
namespace {

struct Envelope {
  explicit Envelope(Message& message) : content{&message, sizeof message} {}

  iovec content;
  alignas(cmsghdr) char control[CMSG_SPACE(kStartDescriptors * sizeof(int))] = {};
  msghdr header{.msg_iov = &content,
                .msg_iovlen = 1,
                .msg_control = control,
                .msg_controllen = sizeof control};
};

}  // namespace

ssize_t SendMessage(int socket, Message message, std::span<const int> descriptors) {
  if (descriptors.empty()) return send(socket, &message, sizeof message, MSG_NOSIGNAL);
  Envelope envelope(message);
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  rights->cmsg_len = CMSG_LEN(descriptors.size_bytes());
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), descriptors.data(), descriptors.size_bytes());
  return sendmsg(socket, &envelope.header, MSG_NOSIGNAL);
}

ssize_t ReceiveMessage(int socket, Message& message, std::vector<Descriptor>& descriptors) {
  Envelope envelope(message);
  const ssize_t size = recvmsg(socket, &envelope.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (const cmsghdr* rights = size > 0 ? CMSG_FIRSTHDR(&envelope.header) : nullptr) {
    const auto* received = reinterpret_cast<const int*>(CMSG_DATA(rights));
    const size_t count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
    for (const int fd : std::span(received, count)) descriptors.emplace_back(fd);
  }
  return size;
}

// Each field is a letter for its kind, its text and a NUL.
std::string Launch::Encode() const {
  std::string encoded;
  const auto add = [&](char kind, std::string_view text) { ((encoded += kind) += text) += '\0'; };
  add('d', directory);
  for (const gid_t id : identity) add('i', std::to_string(id));
  for (const std::string& argument : arguments) add('a', argument);
  for (const std::string& variable : environment) add('e', variable);
  return encoded;
}

Launch Launch::Decode(std::string_view encoded) {
  Launch launch;
  for (const std::string_view field : Split(encoded, '\0')) {
    if (field.empty()) break;
    const std::string_view text = field.substr(1);
    if (field[0] == 'd') launch.directory = text;
    if (field[0] == 'i') launch.identity.push_back(ParseInt(text).value());
    if (field[0] == 'a') launch.arguments.emplace_back(text);
    if (field[0] == 'e') launch.environment.emplace_back(text);
  }
  return launch;
}

std::vector<char*> PointersTo(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace cronwright::io::process
