#include <emscripten/bind.h>

#include "core/sources/coresight/etm_piece.h"
#include "core/sources/spe/spe_piece.h"
#include "wasm/requests.h"

namespace sightline::wasm {
namespace {

/// Rows go to the coordinator as they lie in memory, because it has the same layout.
val to_bytes(Aggregates& aggregates) {
  val all = val::object();
  aggregates.for_each([&](const char* name, const auto& aggregate) {
    if (aggregate.enabled)
      all.set(name, view_of(aggregate.bytes().data(), aggregate.bytes().size()).template call<val>("slice"));
  });
  return all;
}

val to_tables(const ReplayOutput& output) {
  val tables = val::object();
  tables.set("nodes", to_table(output.tree.nodes()));
  tables.set("longest", to_table(output.tree.longest()));
  tables.set("detail", to_table(output.detail));
  tables.set("watched", to_table(output.watched));
  tables.set("parts", to_table(output.parts));
  tables.set("path", to_table(output.path));
  tables.set("found", to_table(output.found ? std::vector{*output.found} : std::vector<Interval>{}));
  return tables;
}

/// One worker's decoder for one capture. web/core/module.ts has the types of its arguments and results.
class Decoder {
 public:
  explicit Decoder(const val& setup)
      : clock_(from_table<Clock>(setup["clock"]).at(0)),
        images_(setup["imageCount"].as<size_t>()),
        spaces_(from_table<Space>(setup["spaces"]), from_table<Task>(setup["tasks"]),
                from_table<MappingEvent>(setup["mappings"])),
        data_spaces_(from_table<Space>(setup["spaces"]), from_table<Task>(setup["tasks"]),
                     from_table<MappingEvent>(setup["dataMappings"])),
        etm_system_(from_table<TraceUnit>(setup["units"]), clock_, spaces_, images_),
        spe_system_(from_table<CpuModel>(setup["models"]), from_table<Switch>(setup["switches"]),
                    setup["sharesClock"].as<bool>()) {}

  void describe_image(ImageId id, const val& image) {
    images_.describe(id, {.code_size = static_cast<uint64_t>(image["codeSize"].as<double>()),
                          .bias = static_cast<uint64_t>(image["bias"].as<double>()),
                          .first_function = image["firstFunction"].as<FunctionId>(),
                          .functions = FunctionBounds(from_table<FunctionBound>(image["bounds"])),
                          .segments = from_table<LoadSegment>(image["segments"]),
                          .objects = from_table<DataObject>(image["objects"])});
  }

  void supply_page(ImageId id, uint32_t page, const val& bytes) {
    images_.supply_page(id, page, from_array<uint8_t>(bytes));
  }

  /// Memory for the host to read trace into. It keeps its contents when it grows.
  val input(size_t size) {
    if (input_.size() < size) input_.resize(size);
    return view_of(input_.data(), size);
  }

  void begin_etm(const val& spans, const val& request) {
    begin(spans);
    etm_.emplace(etm_system_, EtmRequest{.selection = to_selection(request["selection"]),
                                         .timeline = request["timeline"].as<bool>(),
                                         .stacks = request["stacks"].as<bool>(),
                                         .ranges = request["ranges"].as<bool>(),
                                         .names_ranges = request["namesRanges"].as<bool>(),
                                         .force_opencsd = request["forceOpenCsd"].as<bool>(),
                                         .aggregates = to_aggregate_request(request["aggregates"]),
                                         .replay = to_replay_request(request["replay"]),
                                         .locations = to_location_request(request["locations"])});
    replays_ = !request["replay"].isUndefined();
  }

  void begin_spe(const val& spans, const val& request) {
    begin(spans);
    spe_.emplace(SpeAnalyses(spe_system_, clock_, spaces_, data_spaces_, images_,
                             {.selection = to_selection(request["selection"]),
                              .timeline = request["timeline"].as<bool>(),
                              .min_shift = request["minShift"].as<unsigned>(),
                              .samples = request["samples"].as<bool>(),
                              .lists_speculative = request["listsSpeculative"].as<bool>(),
                              .min_listed = request["minListed"].as<uint32_t>(),
                              .aggregates = to_aggregate_request(request["aggregates"])}));
  }

  void begin_span(size_t index) {
    etm_ ? etm_->begin_span(spans_.at(index)) : spe_->begin_span(spans_.at(index));
  }

  bool feed(size_t offset, size_t size) {
    const ByteView bytes = ByteView(input_).subspan(offset, size);
    return unless_stuck([&] { return etm_ ? etm_->feed(bytes) : spe_->feed(bytes); });
  }

  /// False if the piece must start again with OpenCSD.
  bool end_span() {
    return unless_stuck([&] {
      etm_ ? etm_->end_span() : spe_->end_span();
      return true;
    });
  }

  val wanted() const { return to_table(images_.wanted()); }

  val finish() {
    val result = val::object();
    result.set("images", to_array(images_.touched()));
    if (etm_) {
      etm_->aggregate_blocks();
      EtmOutput& output = etm_->output();
      result.set("aggregates", to_bytes(output.aggregates));
      result.set("profile", to_table(etm_->profile()));
      result.set("slices", to_table(output.slices));
      result.set("ranges", to_table(output.ranges));
      result.set("stackRecords", to_array(output.stack_records));
      result.set("timeline", to_table(output.timeline.bins()));
      result.set("gaps", to_table(output.gaps.rows()));
      result.set("locations", to_table(output.locations.rows()));
      result.set("bytes", to_table(std::vector{output.bytes}));
      result.set("namesThreads", output.names_threads);
      if (replays_) result.set("replay", to_tables(output.replay));
    } else {
      SpeAnalyses& analyses = spe_->analyses();
      result.set("aggregates", to_bytes(analyses.aggregates()));
      result.set("profile", to_table(analyses.profile().aggregates()));
      result.set("threads", to_table(analyses.threads()));
      result.set("samples", to_table(analyses.samples()));
      result.set("edges", to_table(spe_->edges()));
      result.set("timeline", to_table(analyses.timeline().bins()));
      result.set("gaps", to_table(spe_->gaps().rows()));
      result.set("locations", to_table(spe_->locations().rows()));
      result.set("bytes", to_table(std::vector{spe_->bytes()}));
    }
    return result;
  }

 private:
  void begin(const val& spans) {
    etm_.reset();
    spe_.reset();
    stuck_ = false;
    spans_ = from_table<Span>(spans);
  }

  template <class Step>
  bool unless_stuck(Step step) {
    try {
      return !stuck_ && step();
    } catch (const NeedsOpenCsd&) {
      stuck_ = true;
      return false;
    }
  }

  Clock clock_;
  Images images_;
  AddressSpaces spaces_, data_spaces_;
  EtmSystem etm_system_;
  SpeSystem spe_system_;

  Bytes input_;
  std::vector<Span> spans_;
  std::optional<EtmPiece> etm_;
  std::optional<SpePiece> spe_;
  bool stuck_ = false, replays_ = false;
};

}  // namespace

EMSCRIPTEN_BINDINGS(decoder) {
  emscripten::class_<Decoder>("Decoder")
      .constructor<const val&>()
      .function("describeImage", &Decoder::describe_image)
      .function("supplyPage", &Decoder::supply_page)
      .function("input", &Decoder::input)
      .function("beginEtm", &Decoder::begin_etm)
      .function("beginSpe", &Decoder::begin_spe)
      .function("beginSpan", &Decoder::begin_span)
      .function("feed", &Decoder::feed)
      .function("endSpan", &Decoder::end_span)
      .function("wanted", &Decoder::wanted)
      .function("finish", &Decoder::finish);
  emscripten::constant("PAGE_BYTES", 1U << Images::kPageBits);
  emscripten::function("openCsdVersion", +[] { return std::string(opencsd_version()); });
  emscripten::function("knowsDataSources", +[](uint32_t midr) { return DataSources(midr).is_known(); });
}

}  // namespace sightline::wasm
