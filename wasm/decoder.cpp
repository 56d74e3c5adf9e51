// Implements and binds `Decoder`, the part of a worker's decoder that is the same for every source: it holds
// the binaries and the input buffer, and passes trace on to the source's `PieceDecoder`.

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

bool Decoder::feed(size_t offset, size_t size) {
  try {
    return !needs_opencsd_ && piece_->feed(ByteView(input_).subspan(offset, size));
  } catch (const NeedsOpenCsd&) {
    needs_opencsd_ = true;
    return false;
  }
}

bool Decoder::end_span() {
  try {
    if (!needs_opencsd_) piece_->end_span();
  } catch (const NeedsOpenCsd&) {
    needs_opencsd_ = true;
  }
  return !needs_opencsd_;
}

/// The rows go out as they lie in memory, because another instance of this same module merges them.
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
      .function("wanted", &Decoder::wanted)
      .function("input(size)", &Decoder::input)
      .function("beginSpan(index)", &Decoder::begin_span)
      .function("feed(offset, size)", &Decoder::feed)
      .function("endSpan", &Decoder::end_span);
}

}  // namespace sightline::wasm
