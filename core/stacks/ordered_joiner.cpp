// Feeds the `StackJoiner`, which builds whole call stacks, with thread slices in the order in which they ran.
// A slice is one thread's run on one CPU, and its stack record describes its calls. Slices arrive by piece,
// the few megabytes of trace that one worker decodes. A thread that migrates has slices in several pieces, so
// `order_` releases a slice only once no later piece can hold an earlier slice, and a piece is freed when its
// last slice has been joined. A piece that is not `is_counted` lies outside the query's filter, so it changes
// the stacks but adds nothing to the counts.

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
    // The records of a piece lie end to end, and `stack_end` is the byte offset at which a slice's record
    // ends. `id.row` is the index of the slice within its piece.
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
