// Implements `Decoder` and exposes it to JavaScript. It is the base class of each source's decoder in a
// worker. It holds the input buffer and what is known of the images (the mapped binaries), and passes the
// input on to `piece_`, the decoder of the current piece.
//
// A piece is the few megabytes of trace or samples that a worker decodes at a time, and a span is the part of
// one AUX record that lies in a piece. For each span, JavaScript calls `beginSpan`, writes bytes into `input`
// and calls `feed` any number of times, and calls `endSpan`. `Input<T>` and `Output<T>` are JavaScript values
// that stand for a `T`.
//
// Our own fast CoreSight decoder throws NeedsOpenCsd at trace that only the OpenCSD library can decode. The
// rest of the piece is then ignored, and JavaScript decodes the piece again with OpenCSD.

#include "wasm/decoder.h"

#include "core/sources/coresight/etm_piece.h"

namespace sightline::wasm {

Decoder::Decoder(const CaptureSetup& setup)
    : clock_(setup.clock.at(0)),
      images_(setup.image_count),
      spaces_(setup.spaces, setup.tasks, setup.mappings) {}

void Decoder::describe_image(ImageId image, const Input<ImageDescription>& input) {
  ImageDescription description = input.read();
  images_.describe(image, {.code_size = static_cast<uint64_t>(description.code_size),
                           .bias = static_cast<uint64_t>(description.bias),
                           .first_function = description.first_function,
                           .functions = FunctionBounds(std::move(description.bounds)),
                           .segments = std::move(description.segments),
                           .objects = std::move(description.objects)});
}

void Decoder::supply_page(ImageId image, uint32_t page, const Input<Bytes>& bytes) {
  images_.supply_page(image, page, bytes.read());
}

Output<Bytes> Decoder::input(size_t size) {
  if (input_.size() < size) input_.resize(size);
  return Output<Bytes>(memory_view(std::span(input_).first(size)));
}

void Decoder::begin_piece(PieceDecoder& piece, const Input<Spans>& spans) {
  piece_ = &piece;
  spans_ = spans.read();
  needs_opencsd_ = false;
}

void Decoder::begin_span(size_t index) { piece_->begin_span(spans_.at(index)); }

/// Decodes a range of the input buffer, and returns whether the decoder wants the bytes that follow.
bool Decoder::feed(size_t offset, size_t size) {
  try {
    return !needs_opencsd_ && piece_->feed(ByteView(input_).subspan(offset, size));
  } catch (const NeedsOpenCsd&) {
    needs_opencsd_ = true;
    return false;
  }
}

/// Returns false if the piece must be decoded again with OpenCSD.
bool Decoder::end_span() {
  try {
    if (!needs_opencsd_) piece_->end_span();
  } catch (const NeedsOpenCsd&) {
    needs_opencsd_ = true;
  }
  return !needs_opencsd_;
}

/// Returns the rows of each aggregate (table of sums) that the query asked for. The rows are raw bytes, as
/// they lie in memory, because another instance of this same module merges them.
Decoder::AggregateBytes Decoder::aggregate_bytes(Aggregates& aggregates) {
  val bytes_by_name = val::object();
  aggregates.for_each([&](const char* name, const auto& aggregate) {
    if (aggregate.enabled) bytes_by_name.set(name, copy_to_typed_array(ByteView(aggregate.bytes())));
  });
  return AggregateBytes(bytes_by_name);
}

EMSCRIPTEN_BINDINGS(decoder) {
  emscripten::class_<Decoder>("Decoder")
      .function("describeImage(image, description)", &Decoder::describe_image)
      .function("supplyPage(image, page, bytes)", &Decoder::supply_page)
      .function("supplyUnwindTable(image, file)", &Decoder::supply_unwind_table)
      .function("wanted", &Decoder::wanted)
      .function("input(size)", &Decoder::input)
      .function("beginSpan(index)", &Decoder::begin_span)
      .function("feed(offset, size)", &Decoder::feed)
      .function("endSpan", &Decoder::end_span);
}

}  // namespace sightline::wasm
