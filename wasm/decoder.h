// The base of the JavaScript classes that decode one capture in a worker, one piece (a few megabytes of
// trace) at a time. Each source of data, such as CoreSight, derives from `Decoder` in a file of its own, and
// adds `begin` and `finish`. web/engine/decode/piece-worker.ts calls `begin`, then `begin_span`, `feed` and
// `end_span` for each span, and then `finish`.
//
// An image is a mapped binary. The decoder cannot wait for a file, so it notes what it lacks of an image.
// JavaScript reads those notes from `wanted`, answers with `describe_image` and `supply_page`, and decodes
// the piece again. `Input<T>` and `Output<T>` are JavaScript values that stand for a `T`, and `kMembers`
// gives a struct's members their JavaScript names.

#pragma once

#include "wasm/elf_input.h"
#include "wasm/requests.h"

namespace sightline::wasm {

/// The functions, ELF segments and variables of an image. These are the members of `Image` in
/// core/symbols/images.h, which explains them, with sizes as ordinary JavaScript numbers.
struct ImageDescription {
  double code_size = 0;
  double bias = 0;
  FunctionId first_function = 0;
  std::vector<FunctionBound> bounds;
  std::vector<LoadSegment> segments;
  std::vector<DataObject> objects;
};

template <>
inline constexpr std::tuple kMembers<ImageDescription>{
    Member{"codeSize", &ImageDescription::code_size},
    Member{"bias", &ImageDescription::bias},
    Member{"firstFunction", &ImageDescription::first_function},
    Member{"bounds", &ImageDescription::bounds},
    Member{"segments", &ImageDescription::segments},
    Member{"objects", &ImageDescription::objects},
};

/// The spans of a piece: the parts of AUX records that lie within it.
using Spans = std::vector<Span>;

class Decoder {
 public:
  void describe_image(ImageId image, const Input<ImageDescription>& input);
  /// `page` numbers the pages of 1 MiB in the image's file.
  void supply_page(ImageId image, uint32_t page, const Input<Bytes>& bytes);
  /// Adds the unwind rules in a file, which is the image's binary or its debug file. Like the functions of
  /// binaries.cpp, it can answer with a range of the file that it needs first.
  auto supply_unwind_table(ImageId image, const SparseFile& file) {
    UnwindTable& table = images_.supply_unwind_table(image);
    return read_elf(file, [&](const Elf& elf) {
      table.add_sections_of(elf);
      return object();
    });
  }
  /// Returns the descriptions, unwind tables and pages of code that the piece has lacked so far.
  auto wanted() const { return to_js(images_.wanted()); }

  /// Returns memory for JavaScript to read trace into. The memory keeps its contents when it grows, but the
  /// returned view is valid only until the next call into the module.
  Output<Bytes> input(size_t size);

  /// `index` is the span's place in the list that `begin` was given.
  void begin_span(size_t index);
  /// Decodes a part of `input`, and returns whether the decoder wants the bytes that follow.
  bool feed(size_t offset, size_t size);
  /// Returns false if the piece has trace that only the OpenCSD library can decode. The piece must then be
  /// decoded again with the option `forceOpenCsd`.
  bool end_span();

 protected:
  explicit Decoder(const CaptureSetup& setup);

  const Clock& clock() const { return clock_; }
  Images& images() { return images_; }
  AddressSpaces& spaces() { return spaces_; }

  /// Directs the calls that follow to `piece`, which the derived class owns.
  void begin_piece(PieceDecoder& piece, const Input<Spans>& spans);

  /// Returns the part of a piece's result that all sources have in common.
  auto common_result(PieceOutput& output) const {
    return object(
        property<"images">(images_.touched()), property<"aggregates">(aggregate_bytes(output.aggregates)),
        property<"timeline">(output.timeline.bins()), property<"gaps">(output.gaps.rows()),
        property<"locations">(output.locations.rows()), property<"bytes">(std::vector{output.bytes}));
  }

 private:
  using AggregateBytes = Output<TypeScript<"Record<string, Uint8Array>">>;
  static AggregateBytes aggregate_bytes(Aggregates& aggregates);

  Clock clock_;
  Images images_;
  AddressSpaces spaces_;

  Bytes input_;
  Spans spans_;
  PieceDecoder* piece_ = nullptr;
  /// Whether the piece has turned out to hold trace that only OpenCSD can decode.
  bool needs_opencsd_ = false;
};

}  // namespace sightline::wasm
