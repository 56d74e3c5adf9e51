#include <emscripten/bind.h>

#include "core/base/decompressor.h"
#include "wasm/columns.h"

namespace sightline::wasm {
namespace {

/// Hands out a stream's output in chunks, so that a little input cannot fill memory.
class Inflater {
 public:
  explicit Inflater(const std::string& format)
      : decompressor_(format == "zstd" ? Decompressor::zstd()
                      : format == "xz" ? Decompressor::xz()
                                       : Decompressor::bzip2()) {}

  void feed(const val& bytes) {
    input_ = from_array<uint8_t>(bytes);
    consumed_ = 0;
  }

  /// Empty once the input is used up, and null if it is damaged.
  val pull() {
    if (failed_) return val::null();
    const Decompressor::Step step = decompressor_->run(ByteView(input_).subspan(consumed_), output_);
    consumed_ += step.consumed;
    failed_ = step.failed;
    return failed_ && step.produced == 0 ? val::null()
                                         : view_of(output_.data(), step.produced).call<val>("slice");
  }

 private:
  std::unique_ptr<Decompressor> decompressor_;
  Bytes input_;
  size_t consumed_ = 0;
  Bytes output_ = Bytes(size_t{1} << 20);
  bool failed_ = false;
};

}  // namespace

EMSCRIPTEN_BINDINGS(decompression) {
  emscripten::class_<Inflater>("Inflater")
      .constructor<std::string>()
      .function("feed", &Inflater::feed)
      .function("pull", &Inflater::pull);
}

}  // namespace sightline::wasm
