// Feeds the `StackJoiner`, which builds whole call stacks, with thread slices in the order in which they ran.
// A slice is one thread's run on one CPU, and its stack record describes its calls. Slices arrive by piece,
// the few megabytes of trace that one worker decodes. `order_` releases a slice once no later piece can hold
// an earlier one, and a piece is freed when its last slice has been joined.

#include "core/stacks/ordered_joiner.h"

namespace sightline {

void OrderedJoiner::add(uint32_t piece, std::vector<PieceSlice> slices, Bytes stack_records,
                        bool is_counted) {
  const std::vector<SliceId> released = order_.add(piece, slices);
  if (!slices.empty()) waiting_pieces_[piece] = {std::move(slices), std::move(stack_records), is_counted};
  join(released);
}

void OrderedJoiner::join(std::span<const SliceId> ids) {
  for (const SliceId& id : ids) {
    WaitingPiece& piece = waiting_pieces_.at(id.piece);
    const PieceSlice& slice = piece.slices[id.row];
    // The records of a piece lie end to end, and `stack_end` is the byte offset at which a slice's ends.
    const uint32_t record_start = id.row == 0 ? 0 : piece.slices[id.row - 1].stack_end;
    ByteView record = ByteView(piece.stack_records).first(slice.stack_end).subspan(record_start);
    joiner_.add({.tid = slice.tid,
                 .space = slice.space,
                 .executed = slice.executed,
                 .is_counted = piece.is_counted,
                 .piece = id.piece},
                record);
    ++piece.joined_slice_count;
    if (piece.joined_slice_count == piece.slices.size()) waiting_pieces_.erase(id.piece);
  }
}

}  // namespace sightline
