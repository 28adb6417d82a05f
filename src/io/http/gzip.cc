#include "io/http/gzip.h"

#include <array>

#include <absl/cleanup/cleanup.h>
#define ZLIB_CONST
#include <zlib.h>

#include "io/http/message.h"

namespace cronwright::io::http {

StatusOr<std::string> Gunzip(std::string_view packed, size_t max_bytes) {
  constexpr int kGzipFormat = 16 + MAX_WBITS;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size())};
  if (inflateInit2(&stream, kGzipFormat) != Z_OK) return Failure("no memory to unpack the answer");
  const absl::Cleanup end = [&stream] { inflateEnd(&stream); };

  std::string text;
  std::array<char, 32 << 10> buffer;
  while (true) {
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = buffer.size();
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END) {
      return Failure("the answer is not valid gzip ({})",
                     stream.msg ? stream.msg : "it is cut short");
    }
    text.append(buffer.data(), buffer.size() - stream.avail_out);
    if (text.size() > max_bytes) return AnswerTooLarge(max_bytes);
    if (result != Z_STREAM_END) continue;
    if (stream.avail_in == 0) return text;
    inflateReset(&stream);
  }
}

}  // namespace cronwright::io::http
