// Adapts libzstd, libbz2, liblzma and zlib to one streaming interface, which unpacks the records of `perf
// record -z`, archives and compressed binaries. Each `run` decompresses until its input is used up or its
// output is full, and returns the numbers of bytes that it has read and written.

#include "core/base/decompressor.h"

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <stdexcept>

// libbz2 without stdio leaves this hook to its user. The library calls it for a bug of its own, never for bad
// input.
extern "C" void bz_internal_error(int /*code*/) { throw std::logic_error("libbz2 failed"); }

namespace sightline {
namespace {

class Zstd final : public Decompressor {
 public:
  Step run(ByteView input, std::span<uint8_t> output) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    do {
      const size_t status = ZSTD_decompressStream(stream_.get(), &out, &in);
      if (ZSTD_isError(status) != 0) return {.consumed = in.pos, .produced = out.pos, .failed = true};
    } while (in.pos < in.size && out.pos < out.size);
    return {.consumed = in.pos, .produced = out.pos};
  }

 private:
  std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> stream_{ZSTD_createDStream(), ZSTD_freeDStream};
};

class Bzip2 final : public Decompressor {
 public:
  Bzip2() { BZ2_bzDecompressInit(&stream_, /*verbosity=*/0, /*small=*/0); }
  Bzip2(const Bzip2&) = delete;
  Bzip2& operator=(const Bzip2&) = delete;
  ~Bzip2() override { BZ2_bzDecompressEnd(&stream_); }

  Step run(ByteView input, std::span<uint8_t> output) override {
    stream_.next_in = const_cast<char*>(reinterpret_cast<const char*>(input.data()));
    stream_.avail_in = static_cast<unsigned>(input.size());
    stream_.next_out = reinterpret_cast<char*>(output.data());
    stream_.avail_out = static_cast<unsigned>(output.size());
    int status = BZ_OK;
    do {
      status = BZ2_bzDecompress(&stream_);
      if (status == BZ_STREAM_END) {
        // Another stream may follow, because pbzip2 writes one for each block.
        BZ2_bzDecompressEnd(&stream_);
        status = BZ2_bzDecompressInit(&stream_, /*verbosity=*/0, /*small=*/0);
      }
    } while (status == BZ_OK && stream_.avail_in != 0 && stream_.avail_out != 0);
    return {.consumed = input.size() - stream_.avail_in,
            .produced = output.size() - stream_.avail_out,
            .failed = status != BZ_OK};
  }

 private:
  bz_stream stream_{};
};

class Xz final : public Decompressor {
 public:
  Xz() : is_ready_(lzma_stream_decoder(&stream_, kMaxMemoryBytes, LZMA_CONCATENATED) == LZMA_OK) {}
  Xz(const Xz&) = delete;
  Xz& operator=(const Xz&) = delete;
  ~Xz() override { lzma_end(&stream_); }

  Step run(ByteView input, std::span<uint8_t> output) override {
    stream_.next_in = input.data();
    stream_.avail_in = input.size();
    stream_.next_out = output.data();
    stream_.avail_out = output.size();
    const lzma_ret status = is_ready_ ? lzma_code(&stream_, LZMA_RUN) : LZMA_MEM_ERROR;
    // LZMA_BUF_ERROR only says that the decoder needs more input or more room.
    return {.consumed = input.size() - stream_.avail_in,
            .produced = output.size() - stream_.avail_out,
            .failed = status != LZMA_OK && status != LZMA_BUF_ERROR};
  }

 private:
  /// A stream whose header demands more memory than these 512 MiB fails.
  static constexpr uint64_t kMaxMemoryBytes = uint64_t{512} << 20;

  lzma_stream stream_{};
  bool is_ready_;
};

class Zlib final : public Decompressor {
 public:
  Zlib() { inflateInit(&stream_); }
  Zlib(const Zlib&) = delete;
  Zlib& operator=(const Zlib&) = delete;
  ~Zlib() override { inflateEnd(&stream_); }

  Step run(ByteView input, std::span<uint8_t> output) override {
    stream_.next_in = const_cast<uint8_t*>(input.data());
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = output.data();
    stream_.avail_out = static_cast<uInt>(output.size());
    const int status = inflate(&stream_, Z_NO_FLUSH);
    // Z_BUF_ERROR only says that the decoder needs more input or more room.
    return {.consumed = input.size() - stream_.avail_in,
            .produced = output.size() - stream_.avail_out,
            .failed = status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR};
  }

 private:
  z_stream stream_{};
};

}  // namespace

std::unique_ptr<Decompressor> Decompressor::zstd() { return std::make_unique<Zstd>(); }
std::unique_ptr<Decompressor> Decompressor::bzip2() { return std::make_unique<Bzip2>(); }
std::unique_ptr<Decompressor> Decompressor::xz() { return std::make_unique<Xz>(); }
std::unique_ptr<Decompressor> Decompressor::zlib() { return std::make_unique<Zlib>(); }

}  // namespace sightline
