#include "io/process/channel.h"

#include <algorithm>
#include <cerrno>
#include <csignal>

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/process/command.h"

namespace cronwright::io::process {
namespace {

using Kind = Message::Kind;

std::vector<std::string> InheritedEnvironment() {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!IsPrivateVariable(text.substr(0, text.find('=')))) variables.emplace_back(text);
  }
  return variables;
}

// In a session of its own, so that Ctrl-C reaches only the engine, and with none of the engine's
// descriptors, so that it holds no lock, port or pipe open.
StatusOr<pid_t> StartSupervisor(int socket) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, kSupervisorSocket);
  posix_spawn_file_actions_addclosefrom_np(&actions, kSupervisorSocket + 1);
  for (int fd = 0; fd < kSupervisorSocket; ++fd) {
    posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  std::vector<std::string> arguments = {"cronwright", kSupervisorFlag,
                                        std::to_string(OriginalFileLimit())};
  std::vector<std::string> environment = InheritedEnvironment();
  pid_t pid = 0;
  const int error = posix_spawn(&pid, "/proc/self/exe", &actions, &attributes,
                                PointersTo(arguments).data(), PointersTo(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0)
    return ErrnoFailure("cannot start the supervisor of commands from /proc/self/exe");
  return pid;
}

}  // namespace

bool IsPrivateVariable(std::string_view name) {
  return name == "CRONWRIGHT_STORE" || name == "CRONWRIGHT_KEY" || name == "CRONWRIGHT_KEY_FILE" ||
         name == "CRONWRIGHT_TOKEN";
}

StatusOr<std::shared_ptr<Channel>> Channel::Open(OnProgress on_progress) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
    return ErrnoFailure("cannot start the supervisor of commands");
  }
  const Descriptor theirs(ends[1]);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  ASSIGN_OR_RETURN(std::unique_ptr<Watch> ours, Watch::Open(Descriptor(ends[0])));
  ASSIGN_OR_RETURN(const pid_t supervisor, StartSupervisor(theirs.get()));
  return std::make_shared<Channel>(std::move(ours), supervisor, std::move(on_progress));
}

Channel::Channel(std::unique_ptr<Watch> socket, pid_t supervisor, OnProgress on_progress)
    : socket_(std::move(socket)), supervisor_(supervisor), on_progress_(std::move(on_progress)) {}

Channel::~Channel() {
  socket_.reset();
  waitpid(supervisor_, nullptr, 0);
}

Task<Status> Channel::Run(Job& job, Cancellation& cancellation) {
  job.id = ++last_job_;
  jobs_[job.id] = &job;
  ++starting_;
  if (!std::exchange(is_listening_, true)) listener_.Start(Listen());
  Status status = co_await Supervise(job, cancellation);
  if (!job.pid) --starting_;
  jobs_.erase(job.id);
  on_progress_(Progress::kEnded);
  co_return status;
}

Task<Status> Channel::Start(Job& job) {
  const std::vector<Descriptor> descriptors = std::move(job.descriptors);
  std::string_view rest = job.launch;
  for (; rest.size() > kMaxPieceBytes; rest.remove_prefix(kMaxPieceBytes)) {
    CO_RETURN_IF_ERROR(co_await Send({job.id, Kind::kPiece}, rest.substr(0, kMaxPieceBytes)));
  }
  co_return co_await Send({job.id, Kind::kStart, static_cast<int32_t>(descriptors.size())}, rest,
                          descriptors);
}

Task<Status> Channel::Supervise(Job& job, Cancellation& cancellation) {
  CO_RETURN_IF_ERROR(co_await Start(job));
  const CancelHook hook(cancellation, [&job] { job.news.WakeAll(); });
  bool is_stopping = false;
  while (!job.wait_status) {
    if (job.pid && cancellation.cancelled() && !std::exchange(is_stopping, true)) {
      CO_RETURN_IF_ERROR(co_await Send({job.id, Kind::kStop, *job.pid}));
    } else {
      CO_RETURN_IF_ERROR(co_await job.news.Wait(lost_));
    }
  }
  co_return is_stopping ? cancellation.status() : OkStatus();
}

Task<Status> Channel::Send(Message message, std::string_view piece,
                           std::span<const Descriptor> descriptors) {
  while (SendMessage(socket_->fd(), message, piece, descriptors) < 0) {
    if (errno != EAGAIN) co_return ErrnoFailure("cannot reach the supervisor of commands");
    socket_->Exhaust(Watch::kWrite);
    CO_RETURN_IF_ERROR(co_await socket_->Until(Watch::kWrite, lost_));
  }
  co_return OkStatus();
}

// Runs only while the supervisor owes an answer, so that nothing is suspended when the loop ends.
Task<Status> Channel::Listen() {
  const absl::Cleanup done = [this] { is_listening_ = false; };
  while (true) {
    Message message;
    Enclosures none;
    const ssize_t size = ReceiveMessage(socket_->fd(), message, none);
    if (size > 0) {
      Dispatch(message);
      const auto has_ended = [](const auto& entry) {
        return entry.second->wait_status.has_value();
      };
      if (std::ranges::all_of(jobs_, has_ended)) co_return OkStatus();
    } else if (size < 0 && errno == EAGAIN) {
      socket_->Exhaust(Watch::kRead);
      CO_RETURN_IF_ERROR(co_await socket_->Until(Watch::kRead, lost_));
    } else {
      break;
    }
  }
  for (const auto& [id, job] : jobs_) {
    if (job->pid > 0 && !job->wait_status) kill(-*job->pid, SIGKILL);
  }
  lost_.Cancel(Failure("the supervisor of commands was killed, so the command was killed too"));
  co_return OkStatus();
}

void Channel::Dispatch(const Message& message) {
  const auto found = jobs_.find(message.job);
  if (found == jobs_.end()) return;
  Job& job = *found->second;
  if (message.kind == Kind::kStarted) {
    job.pid = message.value;
    --starting_;
    on_progress_(Progress::kStarted);
  } else if (message.kind == Kind::kEnded) {
    job.wait_status = message.value;
  } else {
    job.failure = message;
  }
  job.news.WakeAll();
}

}  // namespace cronwright::io::process
