// Compares our unwind rules with those that libdwarf reads from the same binaries, and checks the entries
// that libdwarf refuses and the expressions that it does not evaluate.

#include <dwarf.h>
#include <gtest/gtest.h>
#include <libdwarf.h>

#include <fstream>

#include "core/base/records.h"
#include "core/symbols/unwind/expression.h"
#include "core/symbols/unwind/unwind_table.h"

namespace sightline::test {
namespace {

using Kind = RegisterRule::Kind;

/// Describes the rules that use offsets, as in "cfa=r31+16 r29@-16 r30@-8".
std::string text_of(const UnwindRule* rule) {
  if (rule == nullptr) return "none";
  const CfaRule& cfa = rule->cfa;
  std::string text = "cfa=";
  text += cfa.expression.empty() ? "r" + std::to_string(cfa.base_register) + "+" + std::to_string(cfa.offset)
                                 : "expression";
  for (const RegisterRule& saved : rule->registers) {
    if (saved.kind != Kind::kAtOffset) continue;
    text += " r" + std::to_string(saved.number) + "@" + std::to_string(saved.operand);
  }
  return text;
}

std::string libdwarf_text(Dwarf_Fde fde, uint64_t address) {
  std::vector<Dwarf_Regtable_Entry3> registers(DW_FRAME_LAST_REG_NUM);
  Dwarf_Regtable3 table{.rt3_reg_table_size = DW_FRAME_LAST_REG_NUM, .rt3_rules = registers.data()};
  Dwarf_Error error = nullptr;
  if (dwarf_get_fde_info_for_all_regs3(fde, address, &table, nullptr, &error) != DW_DLV_OK) return "error";

  const Dwarf_Regtable_Entry3& cfa = table.rt3_cfa_rule;
  UnwindRule rule{{cfa.dw_regnum, static_cast<int64_t>(cfa.dw_offset)}};
  if (cfa.dw_value_type == DW_EXPR_EXPRESSION) {
    rule.cfa.expression = {static_cast<const uint8_t*>(cfa.dw_block.bl_data), cfa.dw_block.bl_len};
  }
  for (uint32_t number = 0; number < kUnwoundRegisterCount; ++number) {
    const Dwarf_Regtable_Entry3& entry = registers[number];
    if (entry.dw_value_type != DW_EXPR_OFFSET || entry.dw_offset_relevant == 0) continue;
    rule.registers.push_back({number, Kind::kAtOffset, static_cast<int64_t>(entry.dw_offset)});
  }
  return text_of(&rule);
}

UnwindTable table_of(const std::string& path) {
  std::ifstream stream(path, std::ios::binary | std::ios::ate);
  Bytes bytes(static_cast<size_t>(stream.tellg()));
  stream.seekg(0).read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
  SparseFile file(bytes.size());
  file.supply(0, std::move(bytes));
  UnwindTable table;
  table.add_sections_of(Elf::parse(file).value());
  return table;
}

/// Compares the rules of up to 500 functions, at every `step` bytes, and returns how many there were.
size_t compare_with_libdwarf(const std::string& path, uint64_t step) {
  UnwindTable table = table_of(path);
  Dwarf_Debug debug = nullptr;
  Dwarf_Error error = nullptr;
  Dwarf_Cie* cies = nullptr;
  Dwarf_Fde* fdes = nullptr;
  Dwarf_Signed cie_count = 0, fde_count = 0;
  EXPECT_EQ(dwarf_init_path(path.c_str(), nullptr, 0, DW_GROUPNUMBER_ANY, nullptr, nullptr, &debug, &error),
            DW_DLV_OK);
  EXPECT_EQ(dwarf_get_fde_list_eh(debug, &cies, &cie_count, &fdes, &fde_count, &error), DW_DLV_OK);

  size_t compared = 0;
  for (Dwarf_Signed index = 0; index < fde_count; index += 1 + fde_count / 500) {
    Dwarf_Addr start = 0;
    Dwarf_Unsigned size = 0;
    dwarf_get_fde_range(fdes[index], &start, &size, nullptr, nullptr, nullptr, nullptr, nullptr, &error);
    for (uint64_t address = start; address < start + size; address += step) {
      EXPECT_EQ(text_of(table.rule_at(address)), libdwarf_text(fdes[index], address))
          << path << " " << address;
      ++compared;
    }
  }
  dwarf_dealloc_fde_cie_list(debug, cies, cie_count, fdes, fde_count);
  dwarf_finish(debug);
  return compared;
}

TEST(UnwindTable, HasTheRulesOfLibdwarfForAArch64) {
  EXPECT_GT(compare_with_libdwarf(FIXTURES "/symfs/usr/bin/shopd", 4), 1000U);
  EXPECT_GT(compare_with_libdwarf(FIXTURES "/symfs/usr/bin/shapes-bti", 4), 20U);
}

TEST(UnwindTable, HasTheRulesOfLibdwarfForThisProgram) {
  EXPECT_GT(compare_with_libdwarf("/proc/self/exe", 7), 1000U);
}

/// Writes an `.eh_frame` for AArch64, whose FDEs have absolute addresses and cover 16 bytes each.
class EhFrame {
 public:
  explicit EhFrame(std::string_view augmentation) {
    Bytes fields{1};
    fields.insert(fields.end(), augmentation.begin(), augmentation.end());
    // Code counts in units of 4 bytes and data in units of -8. The return address is in x30.
    fields.insert(fields.end(),
                  {0, 4, 0x78, 30, /*augmentation size=*/1, DW_EH_PE_udata4, DW_CFA_def_cfa, 31, 0});
    add_entry(/*id=*/0, fields);
  }

  EhFrame& function(uint32_t start, const Bytes& instructions) {
    Bytes fields;
    append_record(fields, start);
    append_record(fields, uint32_t{16});
    fields.push_back(/*augmentation size=*/0);
    append_records(fields, instructions);
    add_entry(static_cast<uint32_t>(bytes_.size() + 4), fields);
    return *this;
  }

  UnwindTable table() const {
    UnwindTable table;
    table.add({FrameSection::Format::kEhFrame, /*address=*/0, bytes_});
    return table;
  }

 private:
  void add_entry(uint32_t id, const Bytes& fields) {
    append_record(bytes_, static_cast<uint32_t>(4 + fields.size()));
    append_record(bytes_, id);
    append_records(bytes_, fields);
  }

  Bytes bytes_;
};

/// These instructions are for `pacibsp` and then `stp x29, x30, [sp, -16]!`.
const Bytes kSignedPrologue{DW_CFA_advance_loc | 1,
                            DW_CFA_GNU_window_save,
                            DW_CFA_advance_loc | 1,
                            DW_CFA_def_cfa_offset,
                            16,
                            DW_CFA_offset | 29,
                            2,
                            DW_CFA_offset | 30,
                            1};

TEST(UnwindTable, ReadsFunctionsThatSignWithTheBKeyOrTagTheirStack) {
  UnwindTable table = EhFrame("zRBG").function(0x1000, kSignedPrologue).table();
  EXPECT_EQ(text_of(table.rule_at(0x1004)), "cfa=r31+0");
  EXPECT_EQ(text_of(table.rule_at(0x1008)), "cfa=r31+16 r29@-16 r30@-8");
  EXPECT_EQ(text_of(table.rule_at(0x1010)), "none");
}

TEST(UnwindTable, LosesOnlyTheFunctionWhoseInstructionsAreDamaged) {
  UnwindTable table = EhFrame("zR")
                          .function(0x1000, {DW_CFA_restore_state})
                          .function(0x2000, {DW_CFA_def_cfa_expression, 100})
                          .function(0x3000, kSignedPrologue)
                          .table();
  EXPECT_EQ(text_of(table.rule_at(0x1000)), "none");
  EXPECT_EQ(text_of(table.rule_at(0x2000)), "none");
  EXPECT_EQ(text_of(table.rule_at(0x300c)), "cfa=r31+16 r29@-16 r30@-8");
}

TEST(UnwindExpression, GivesTheCfaOfAnX86PltStubBeforeAndAfterItsPush) {
  const Bytes expression{DW_OP_breg7, 8,        DW_OP_breg16, 0,         DW_OP_lit15, DW_OP_and,
                         DW_OP_lit11, DW_OP_ge, DW_OP_lit3,   DW_OP_shl, DW_OP_plus};
  ThreadState state;
  state.set(7, 0x7000);
  state.set(16, 0x1036);
  EXPECT_EQ(evaluate(expression, state, std::nullopt), 0x7008U);
  state.set(16, 0x103b);
  EXPECT_EQ(evaluate(expression, state, std::nullopt), 0x7010U);
}

TEST(UnwindExpression, GivesTheCfaOfAFrameWithSveVectorsOnlyIfTheirLengthIsKnown) {
  const Bytes expression{DW_OP_breg31, 16, DW_OP_bregx, 46, 0, DW_OP_lit24, DW_OP_mul, DW_OP_plus};
  ThreadState state;
  state.set(31, 0x7000);
  EXPECT_EQ(evaluate(expression, state, std::nullopt), std::nullopt);
  state.set(46, 4);
  EXPECT_EQ(evaluate(expression, state, std::nullopt), 0x7000U + 16 + 96);
}

}  // namespace
}  // namespace sightline::test
