// Binds the decoder of CoreSight instruction trace (ETM and ETE) as the JavaScript class `EtmDecoder`. A
// worker has one for its capture, and decodes one piece, a few megabytes of trace, between each `begin` and
// `finish`. The methods that feed it are those of its base, `Decoder`.

#include "core/sources/coresight/etm_piece.h"
#include "wasm/decoder.h"
#include "wasm/replay.h"

namespace sightline::wasm {
namespace {

struct EtmSetup {
  std::vector<TraceUnit> units;
};

}  // namespace

template <>
inline constexpr std::tuple kMembers<EtmSetup>{Member{"units", &EtmSetup::units}};

template <>
inline constexpr std::tuple kMembers<LocationRequest>{
    Member{"sought", &LocationRequest::sought},
    Member{"span", &LocationRequest::span},
    Member{"cpu", &LocationRequest::cpu},
    Member{"value", &LocationRequest::value},
};

template <>
inline constexpr std::tuple kMembers<EtmOptions>{
    Member{"stacks", &EtmOptions::stacks},
    Member{"ranges", &EtmOptions::ranges},
    Member{"namesRanges", &EtmOptions::names_ranges},
    Member{"forceOpenCsd", &EtmOptions::force_opencsd},
    Member{"replay", &EtmOptions::replay},
    Member{"locations", &EtmOptions::locations, /*is_optional=*/true},
};

namespace {

class EtmDecoder : public Decoder {
 public:
  using Setup = Merged<CaptureSetup, EtmSetup>;

  explicit EtmDecoder(const Input<Setup>& setup) : EtmDecoder(setup.read()) {}

  void begin(const Input<Spans>& spans, const Input<Merged<PieceRequest, EtmOptions>>& input) {
    auto [request, options] = input.read();
    is_replay_ = options.replay.has_value();
    begin_piece(piece_.emplace(system_, std::move(request), std::move(options)), spans);
  }

  auto finish() {
    EtmOutput& output = piece_.value().finish();
    const auto replay = is_replay_ ? std::optional(replay_tables(output.replay)) : std::nullopt;
    return merge(common_result(output),
                 object(property<"profile">(output.profile), property<"slices">(output.slices),
                        property<"ranges">(output.ranges), property<"stackRecords">(output.stack_records),
                        property<"namesThreads">(output.names_threads), property<"replay">(replay)));
  }

 private:
  explicit EtmDecoder(const Setup& setup)
      : Decoder(setup.first), system_(setup.second.units, clock(), spaces(), images()) {}

  EtmSystem system_;
  std::optional<EtmPieceDecoder> piece_;
  bool is_replay_ = false;
};

}  // namespace

EMSCRIPTEN_BINDINGS(etm_decoder) {
  emscripten::class_<EtmDecoder, emscripten::base<Decoder>>("EtmDecoder")
      .constructor<const Input<EtmDecoder::Setup>&>()
      .function("begin(spans, request)", &EtmDecoder::begin)
      .function("finish", &EtmDecoder::finish);
  emscripten::function("openCsdVersion", +[] { return std::string(opencsd_version()); });
}

}  // namespace sightline::wasm
