#include "io/process/command.h"

#include <array>
#include <cerrno>

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/event_loop.h"
#include "io/process/channels.h"

namespace cronwright::io::process {
namespace {

using Environment = decltype(Command::environment);

// Linux's limit on one argument or variable, with its NUL.
constexpr size_t kMaxStringBytes = 128 << 10;
constexpr size_t kMaxInputOnLoop = 256 << 10;

// Blocks, since accounts may come from a directory server.
Status AdoptAccount(const std::string& user, Launch& launch, Environment& environment) {
  passwd entry{};
  passwd* found = nullptr;
  std::vector<char> buffer(64 << 10);
  errno = getpwnam_r(user.c_str(), &entry, buffer.data(), buffer.size(), &found);
  if (errno != 0) return ErrnoFailure("cannot look up the account " + user);
  if (!found) return Failure("this machine has no account named \"{}\"", user);
  environment.insert({{"HOME", entry.pw_dir}, {"USER", user}, {"LOGNAME", user}});
  if (entry.pw_uid == geteuid()) return OkStatus();

  int count = 0;
  getgrouplist(user.c_str(), entry.pw_gid, nullptr, &count);
  launch.identity = {entry.pw_uid, entry.pw_gid};
  launch.identity.resize(2 + count, entry.pw_gid);
  getgrouplist(user.c_str(), entry.pw_gid, launch.identity.data() + 2, &count);
  return OkStatus();
}

// As with cron and login, an account with no home, such as `nobody`, still gets to run.
StatusOr<std::string> FromHome(std::string_view directory, const Environment& environment) {
  const auto set = environment.find("HOME");
  const char* home = set != environment.end() ? set->second.c_str() : std::getenv("HOME");
  if (directory == "~" && (!home || access(home, F_OK) != 0)) return "/";
  return fmt::format("{}{}", home ? home : "", directory.substr(1));
}

Status CheckString(std::string_view text, std::string_view what) {
  if (text.find('\0') != std::string_view::npos) return Failure("{} holds a NUL byte", what);
  if (text.size() < kMaxStringBytes) return OkStatus();
  return Failure("{} is longer than the system's limit of 128 KiB; pass it as `stdin`", what);
}

Task<StatusOr<std::string>> EncodeLaunch(const Command& command) {
  Launch launch{.directory = command.directory, .arguments = command.arguments};
  Environment environment = command.environment;
  if (!command.user.empty()) {
    CO_RETURN_IF_ERROR(
        co_await Offload([&] { return AdoptAccount(command.user, launch, environment); }));
  }
  if (launch.directory.starts_with('~')) {
    CO_ASSIGN_OR_RETURN(launch.directory,
                        co_await Offload([&] { return FromHome(command.directory, environment); }));
  }
  CO_RETURN_IF_ERROR(CheckString(launch.directory, "the directory"));
  for (const std::string& argument : launch.arguments) {
    CO_RETURN_IF_ERROR(CheckString(argument, "an argument"));
  }
  for (const auto& [name, value] : environment) {
    launch.environment.push_back(fmt::format("{}={}", name, value));
    CO_RETURN_IF_ERROR(CheckString(launch.environment.back(), "the variable " + name));
  }
  co_return launch.Encode();
}

Status DescriptorFailure() {
  const bool is_shortage = errno == EMFILE || errno == ENFILE;
  const Status status = ErrnoFailure("cannot open the command's input and output");
  return is_shortage ? absl::ResourceExhaustedError(status.message()) : status;
}

// Input comes from a file in memory: any size fits, and a command that reads none blocks nobody.
Status Fill(const Descriptor& file, std::string_view content) {
  RETURN_IF_ERROR(WriteAll(file.get(), "the command's input", content));
  lseek(file.get(), 0, SEEK_SET);
  return OkStatus();
}

struct Streams {
  std::vector<Descriptor> theirs;  // as a start carries them
  std::array<std::unique_ptr<Watch>, 2> ours;
};

StatusOr<Streams> OpenStreams(const Command& command) {
  Streams streams;
  for (std::unique_ptr<Watch>& watch : streams.ours) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return DescriptorFailure();
    streams.theirs.emplace_back(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    ASSIGN_OR_RETURN(watch, Watch::Open(Descriptor(ends[0])));
  }
  if (!command.input.empty() && !streams.theirs.emplace_back(memfd_create("stdin", MFD_CLOEXEC))) {
    return DescriptorFailure();
  }
  return streams;
}

Task<StatusOr<Streams>> AwaitStreams(const Command& command, Channels& channels,
                                     Cancellation& cancellation) {
  while (true) {
    StatusOr<Streams> streams = OpenStreams(command);
    if (!absl::IsResourceExhausted(streams.status()) || !channels.has_jobs()) co_return streams;
    CO_RETURN_IF_ERROR(co_await channels.AwaitEnd(cancellation));
  }
}

// Reads to the end of the pipe. A stray process may hold that open, so once the command has
// `ended` this takes only what the pipe can have held.
Task<Status> Pump(Watch& pipe, const std::function<void(std::string_view)>& sink,
                  Cancellation& ended) {
  static thread_local std::array<char, 64 << 10> buffer;
  for (int last_reads = 16; last_reads > 0; last_reads -= ended.cancelled() ? 1 : 0) {
    if (!pipe.ready(Watch::kRead)) (co_await pipe.Until(Watch::kRead, ended)).IgnoreError();
    const ssize_t size = read(pipe.fd(), buffer.data(), buffer.size());
    if (size > 0) {
      sink({buffer.data(), static_cast<size_t>(size)});
      co_await Yield();
    } else if (size == 0 || errno != EAGAIN || ended.cancelled()) {
      break;
    } else {
      pipe.Exhaust(Watch::kRead);
    }
  }
  co_return OkStatus();
}

Status Explain(const Message& failure, const Command& command) {
  errno = failure.value;
  if (failure.kind == Message::Kind::kCannotSwitchUser) {
    return ErrnoFailure(
        fmt::format("cannot run as {}, which takes an engine run by root", command.user));
  }
  if (failure.kind == Message::Kind::kCannotEnterDirectory) {
    return ErrnoFailure("cannot enter the directory " + command.directory);
  }
  return ErrnoFailure("cannot start " + command.arguments[0]);
}

}  // namespace

Task<StatusOr<Exit>> RunCommand(const Command& command, Cancellation& cancellation) {
  auto& channels = EventLoop::Current().Service<Channels>();
  CO_ASSIGN_OR_RETURN(const auto channel, co_await channels.AwaitTurn(cancellation));
  CO_ASSIGN_OR_RETURN(std::string launch, co_await EncodeLaunch(command));
  CO_ASSIGN_OR_RETURN(Streams streams, co_await AwaitStreams(command, channels, cancellation));
  const auto fill = [&] { return Fill(streams.theirs.back(), command.input); };
  if (command.input.size() > kMaxInputOnLoop) {
    CO_RETURN_IF_ERROR(co_await Offload(fill));
  } else if (!command.input.empty()) {
    CO_RETURN_IF_ERROR(fill());
  }

  Cancellation ended;
  TaskGroup pumps;
  pumps.Start(Pump(*streams.ours[0], command.on_stdout, ended));
  pumps.Start(Pump(*streams.ours[1], command.on_stderr, ended));
  Channel::Job job{std::move(launch), std::move(streams.theirs)};
  Status status = co_await channel->Run(job, cancellation);
  ended.Cancel(absl::CancelledError());
  status.Update(co_await pumps.Join());

  if (!status.ok()) co_return status;
  if (job.failure) co_return Explain(*job.failure, command);
  const int wait_status = *job.wait_status;
  if (WIFSIGNALED(wait_status)) co_return Exit{128 + WTERMSIG(wait_status), WTERMSIG(wait_status)};
  co_return Exit{WEXITSTATUS(wait_status)};
}

}  // namespace cronwright::io::process
