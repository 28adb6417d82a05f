#include <absl/strings/match.h>

#include "base/text.h"
#include "io/curl_session.h"
#include "io/files/file_system.h"
#include "io/files/operations.h"
#include "io/files/path.h"

namespace cronwright::io {
namespace {

using enum RemoteOptions::Protocol;

constexpr size_t kMaxListingBytes = 256 << 20;
constexpr int kFileStatus = 213;
constexpr int kFileUnavailable = 550;

// RFC 3659: always in UTC.
std::optional<Time> ReadFtpTime(std::string_view text) {
  if (text.size() < 14) return std::nullopt;
  const auto field = [&](size_t at, size_t size) {
    return ParseInt(text.substr(at, size)).value_or(0);
  };
  return absl::FromCivil(absl::CivilSecond(field(0, 4), field(4, 2), field(6, 2), field(8, 2),
                                           field(10, 2), field(12, 2)),
                         absl::UTCTimeZone());
}

// A line of MLSD: `type=file;size=12;modify=20270102030405; the name`.
std::optional<FileInfo> ReadFacts(std::string_view line) {
  const size_t space = line.find(' ');
  if (space == std::string_view::npos) return std::nullopt;
  FileInfo info = {.name = BaseNameOf(line.substr(space + 1))};
  const std::string facts = ToLower(line.substr(0, space));
  for (const std::string_view fact : Split(facts, ';')) {
    const std::string_view value = fact.substr(fact.find('=') + 1);
    if (fact == "type=cdir" || fact == "type=pdir") return std::nullopt;
    if (fact == "type=dir") info.is_directory = true;
    if (fact.starts_with("size=")) info.size = ParseInt(value).value_or(0);
    if (fact.starts_with("modify=")) info.modified_at = ReadFtpTime(value);
  }
  return info;
}

Status CheckReply(const ServerReply& reply) {
  if (!reply.failed()) return OkStatus();
  return Failure("the server answered \"{} {}\"", reply.code, reply.text);
}

// Every path on the wire is absolute. So none depends on the folder that libcurl last entered, and
// none starts with `-` or `~`, which some servers would interpret.
class FtpFileSystem final : public FileSystem {
 public:
  explicit FtpFileSystem(RemoteOptions options)
      : options_(std::move(options)),
        origin_(fmt::format("{}://{}{}", options_.protocol == kImplicitFtps ? "ftps" : "ftp",
                            options_.host, options_.port ? fmt::format(":{}", options_.port) : "")),
        session_({.username = options_.username,
                  .password = options_.password,
                  .require_tls = options_.protocol != kFtp,
                  .ca_file = options_.ca_file,
                  .timeout = options_.timeout}) {}

  Status Connect(const Cancellation& cancellation) override {
    cancellation_ = &cancellation;
    Status greeted = Greet();
    // A connection that died unnoticed fails once; libcurl then opens another.
    if (!greeted.ok() && !root_.empty()) greeted = Greet();
    if (session_.outcome() == CURLE_SSL_CONNECT_ERROR && options_.protocol == kImplicitFtps) {
      return Failure("{}; for a server that starts in plain text, set `tls: explicit`",
                     MessageOf(greeted));
    }
    return greeted;
  }

  StatusOr<std::vector<FileInfo>> List(const std::string& path, const NameFilter& wanted) override {
    ASSIGN_OR_RETURN(const std::string listing, FetchListing(path));
    std::vector<FileInfo> files;
    for (std::string_view line : Split(listing, '\n')) {
      if (line.ends_with('\r')) line.remove_suffix(1);
      std::optional<FileInfo> info = has_mlsd_ ? ReadFacts(line) : FileInfo{BaseNameOf(line)};
      if (!info || info->name.empty() || !wanted(info->name)) continue;
      // LIST has no standard form and no exact time, so without MLSD each name is asked about.
      if (!has_mlsd_ && CleanPath(info->name).ok()) {
        StatusOr<FileInfo> file = Stat(JoinPath(path, info->name));
        if (!file.ok() && !absl::IsNotFound(file.status())) return file.status();
        info = file.value_or(FileInfo{.name = info->name, .is_directory = true});
      }
      files.push_back(*std::move(info));
    }
    return files;
  }

  StatusOr<FileInfo> Stat(const std::string& path) override {
    ASSIGN_OR_RETURN(const auto replies,
                     Send({"TYPE I", "MDTM " + Absolute(path), "SIZE " + Absolute(path)}));
    const ServerReply& time = replies[1];
    const ServerReply& size = replies[2];
    if (size.code == kFileUnavailable || (size.failed() && time.code == kFileUnavailable)) {
      return absl::NotFoundError(CheckReply(size).message());
    }
    if (time.failed()) RETURN_IF_ERROR(CheckReply(size));
    return FileInfo{
        .name = BaseNameOf(path),
        .size = ParseInt(size.text).value_or(0),
        .modified_at = time.code == kFileStatus ? ReadFtpTime(time.text) : std::nullopt};
  }

  StatusOr<FileStream> Open(const std::string& path) override {
    Begin(Absolute(path));
    return [this] { return session_.Next(); };
  }

  Status Create(const std::string& path, const FileStream& content,
                std::optional<unsigned> /*permissions*/) override {
    Begin(Absolute(path));
    session_.Upload(content);
    return session_.Finish();
  }

  Status Rename(const std::string& from, FileSystem& target, const std::string& to,
                bool replace) override {
    if (&target != this) return absl::UnimplementedError("the target is elsewhere");
    if (!replace && Stat(to).ok()) return absl::AlreadyExistsError("the file exists");
    ASSIGN_OR_RETURN(const auto replies, Send({"RNFR " + Absolute(from), "RNTO " + Absolute(to)}));
    RETURN_IF_ERROR(CheckReply(replies[0]));
    const Status renamed = CheckReply(replies[1]);
    return !renamed.ok() && Stat(to).ok() ? absl::AlreadyExistsError(renamed.message()) : renamed;
  }

  Status Remove(const std::string& path) override {
    ASSIGN_OR_RETURN(const auto replies, Send({"DELE " + Absolute(path)}));
    Status removed = CheckReply(replies[0]);
    if (replies[0].code != kFileUnavailable) return removed;
    // The code is the same for a file that is missing and for one that may not be deleted.
    const auto names =
        List(ParentOf(path), [&](const std::string& name) { return name == BaseNameOf(path); });
    const bool missing = names.ok() ? names->empty() : absl::IsNotFound(Stat(path).status());
    return missing ? absl::NotFoundError(removed.message()) : removed;
  }

  // A refusal may only mean that the folder is there. If it is not, writing into it will tell.
  Status MakeDirectory(const std::string& path) override {
    return path.empty() ? OkStatus() : Send({"MKD " + Absolute(path)}).status();
  }

  std::string Locate(const std::string& path) const override {
    return fmt::format("{}@{}{}", options_.username, origin_, Absolute(path));
  }

 private:
  std::string Absolute(const std::string& path) const { return JoinPath(root_, path); }

  Status Greet() {
    RETURN_IF_ERROR(Send({"FEAT", "OPTS UTF8 ON"}).status());
    has_mlsd_ = absl::StrContains(ToLower(session_.transcript()), " mlst");
    if (root_.empty()) root_ = JoinPath(JoinPath("/", session_.EntryPath()), options_.root);
    return OkStatus();
  }

  void Begin(const std::string& absolute_path) {
    std::string url = origin_ + "/%2F";
    for (const char c : std::string_view(absolute_path).substr(1)) {
      url += c == '/' ? "/" : fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
    session_.Begin(url, *cancellation_);
    session_.Set(CURLOPT_FTP_FILEMETHOD, long{CURLFTPMETHOD_NOCWD});
    session_.Set(CURLOPT_FTPSSLAUTH, long{CURLFTPAUTH_TLS});
  }

  // Gives one reply for each command, be it good or bad.
  StatusOr<std::vector<ServerReply>> Send(std::vector<std::string> commands) {
    for (std::string& command : commands) command.insert(0, "*");  // "go on after a refusal"
    const CurlStrings list = ToCurlStrings(commands);
    Begin("/");
    session_.Set(CURLOPT_NOBODY, 1L);
    session_.Set(CURLOPT_QUOTE, list.get());
    RETURN_IF_ERROR(session_.Finish());
    const std::vector<ServerReply>& replies = session_.replies();
    if (replies.size() < commands.size()) return Failure("the server's answers are not FTP");
    return std::vector(replies.end() - std::ssize(commands), replies.end());
  }

  StatusOr<std::string> FetchListing(const std::string& path) {
    const std::string folder = Absolute(path);
    Begin(folder.ends_with('/') ? folder : folder + "/");
    session_.Set(CURLOPT_CUSTOMREQUEST, has_mlsd_ ? "MLSD" : "NLST");
    // Servers take the argument of NLST for a pattern, so it is given none.
    if (!has_mlsd_) session_.Set(CURLOPT_FTP_FILEMETHOD, long{CURLFTPMETHOD_SINGLECWD});
    StatusOr<std::string> listing = Collect([this] { return session_.Next(); }, kMaxListingBytes);
    const std::string said = ToLower(session_.transcript());
    // Some servers call an empty folder an error, and Pure-FTPd calls part of a large one a
    // success.
    if (!listing.ok() && absl::StrContains(said, "550 no files")) return "";
    if (absl::StrContains(said, "output truncated to")) {
      return Failure("the server cut the listing short; ask its owner to raise the limit");
    }
    return listing;
  }

  RemoteOptions options_;
  std::string origin_;
  CurlSession session_;
  const Cancellation* cancellation_ = nullptr;
  std::string root_;  // empty until the first login
  bool has_mlsd_ = false;
};

}  // namespace

std::unique_ptr<FileSystem> NewFtpFileSystem(RemoteOptions options) {
  return std::make_unique<FtpFileSystem>(std::move(options));
}

}  // namespace cronwright::io
