# scripts/setup downloads the third-party sources and passes their folders as <NAME>_SOURCE.
cmake_minimum_required(VERSION 3.20)
project(sightline C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set_property(GLOBAL PROPERTY RULE_MESSAGES OFF)
option(SIGHTLINE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SIGHTLINE_FUZZ "Build the fuzzers, which needs Clang" OFF)

if(EMSCRIPTEN)
  add_compile_options(-fwasm-exceptions -msimd128 -DNDEBUG)
  set(OWN_OPTIMIZATION -O3)
elseif(SIGHTLINE_SANITIZE OR SIGHTLINE_FUZZ)
  add_compile_options(-g1 -fsanitize=address $<$<BOOL:${SIGHTLINE_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=address,undefined)
  set(OWN_OPTIMIZATION -O1 -fsanitize=undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
else()
  set(OWN_OPTIMIZATION -O2 -g1)
endif()
set(OWN_OPTIONS ${OWN_OPTIMIZATION} -Wall -Wextra -Wno-missing-field-initializers)

function(add_third_party name)
  cmake_parse_arguments(ARG "" "" "INCLUDE;SOURCES" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_include_directories(${name} SYSTEM PUBLIC ${ARG_INCLUDE})
  target_compile_options(${name} PRIVATE -O2 -w "-ffile-prefix-map=${CMAKE_SOURCE_DIR}=.")
endfunction()

# OpenCSD's decoders of instruction trace and what they stand on.
set(ocsd ${OPENCSD_SOURCE}/decoder)
file(GLOB ocsd_sources ${ocsd}/source/etmv4/*.cpp ${ocsd}/source/ete/*.cpp ${ocsd}/source/etmv3/*.cpp
  ${ocsd}/source/ptm/*.cpp ${ocsd}/source/i_dec/*.cpp)
foreach(part ocsd_code_follower ocsd_gen_elem_list
             ocsd_error ocsd_gen_elem_stack ocsd_version trc_component trc_gen_elem trc_printable_elem
             trc_ret_stack mem_acc/trc_mem_acc_base mem_acc/trc_mem_acc_bufptr mem_acc/trc_mem_acc_cb
             mem_acc/trc_mem_acc_file)
  list(APPEND ocsd_sources ${ocsd}/source/${part}.cpp)
endforeach()
add_third_party(opencsd INCLUDE ${ocsd}/include ${ocsd}/source SOURCES ${ocsd_sources})

file(GLOB zstd_sources ${ZSTD_SOURCE}/lib/common/*.c ${ZSTD_SOURCE}/lib/decompress/*.c)
add_third_party(zstd INCLUDE ${ZSTD_SOURCE}/lib SOURCES ${zstd_sources})
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM ZSTD_TRACE=0)

set(bzip2_sources blocksort.c bzlib.c compress.c crctable.c decompress.c huffman.c randtable.c)
list(TRANSFORM bzip2_sources PREPEND ${BZIP2_SOURCE}/)
add_third_party(bzip2 INCLUDE ${BZIP2_SOURCE} SOURCES ${bzip2_sources})
target_compile_definitions(bzip2 PUBLIC BZ_NO_STDIO)

set(zlib_sources adler32.c crc32.c inffast.c inflate.c inftrees.c uncompr.c zutil.c)
list(TRANSFORM zlib_sources PREPEND ${ZLIB_SOURCE}/)
add_third_party(zlib INCLUDE ${ZLIB_SOURCE} SOURCES ${zlib_sources})

# The decoder of .xz streams.
set(lzma ${XZ_SOURCE}/src/liblzma)
set(lzma_sources common/common common/block_util common/block_decoder common/block_header_decoder
  common/filter_common common/filter_decoder common/filter_flags_decoder common/index_hash common/stream_decoder
  common/stream_flags_common common/stream_flags_decoder common/vli_decoder common/vli_size check/check
  check/crc32_fast check/crc64_fast check/sha256 lz/lz_decoder lzma/lzma_decoder lzma/lzma2_decoder)
list(TRANSFORM lzma_sources REPLACE ".+" "${lzma}/\\0.c")
add_third_party(lzma INCLUDE ${lzma}/api SOURCES ${lzma_sources})
target_include_directories(lzma PRIVATE ${XZ_SOURCE}/src/common ${lzma}/common ${lzma}/check ${lzma}/lz
  ${lzma}/lzma ${lzma}/rangecoder ${lzma}/simple ${lzma}/delta)
target_compile_definitions(lzma PRIVATE HAVE_STDBOOL_H HAVE_STDINT_H HAVE_INTTYPES_H HAVE_DECODER_LZMA2
  HAVE_CHECK_CRC32 HAVE_CHECK_CRC64 HAVE_CHECK_SHA256 PUBLIC LZMA_API_STATIC)

file(GLOB capstone_sources ${CAPSTONE_SOURCE}/*.c ${CAPSTONE_SOURCE}/arch/AArch64/*.c)
add_third_party(capstone INCLUDE ${CAPSTONE_SOURCE}/include SOURCES ${capstone_sources})
target_compile_definitions(capstone PRIVATE CAPSTONE_HAS_ARM64 CAPSTONE_USE_SYS_DYN_MEM)

# What libdwarf's own build would find out.
set(dwarf_config HAVE_FCNTL_H HAVE_STDINT_H HAVE_UNISTD_H HAVE_ZLIB HAVE_ZLIB_H HAVE_ZSTD HAVE_ZSTD_H)
file(CONFIGURE OUTPUT libdwarf/config.h CONTENT "#define PACKAGE_VERSION DW_LIBDWARF_VERSION\n")
file(GLOB dwarf_sources ${LIBDWARF_SOURCE}/src/lib/libdwarf/*.c)
add_third_party(dwarf INCLUDE ${LIBDWARF_SOURCE}/src/lib/libdwarf SOURCES ${dwarf_sources})
target_include_directories(dwarf PRIVATE ${CMAKE_BINARY_DIR}/libdwarf)
target_compile_definitions(dwarf PRIVATE ${dwarf_config} PUBLIC LIBDWARF_STATIC)
target_link_libraries(dwarf PRIVATE zlib zstd)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS core/*.cpp)
add_library(core STATIC ${core_sources})
target_include_directories(core PUBLIC ${CMAKE_SOURCE_DIR})
target_compile_options(core PRIVATE ${OWN_OPTIONS})
target_link_libraries(core PUBLIC opencsd zstd bzip2 lzma capstone dwarf)

if(EMSCRIPTEN)
  function(add_module name folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_executable(${name} ${sources})
    target_compile_options(${name} PRIVATE ${OWN_OPTIONS})
    target_link_libraries(${name} PRIVATE core embind)
    # No eval, so that the page's content security policy can forbid it. The host passes in the compiled
    # module, so the glue needs no Node support to run there.
    target_link_options(${name} PRIVATE -O2 -fwasm-exceptions -msimd128 --no-entry -sMODULARIZE -sEXPORT_ES6
      -sENVIRONMENT=web -sDYNAMIC_EXECUTION=0 -sEMBIND_AOT -sFILESYSTEM=0 -sALLOW_MEMORY_GROWTH
      # Or the hot loops are inlined into their callers, where they run short of registers.
      -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=19
      -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=1MB -sINCOMING_MODULE_JS_API=instantiateWasm,locateFile)
  endfunction()
  add_module(sightline wasm)
  add_module(inspector wasm/inspector)
elseif(SIGHTLINE_FUZZ)
  # The machine that tests decode on, without the tests.
  add_library(machine STATIC tests/core/support/machine.cpp)
  target_compile_options(machine PUBLIC ${OWN_OPTIONS})
  target_compile_definitions(machine PRIVATE FIXTURES="${CMAKE_SOURCE_DIR}/tools/simulator")
  target_link_libraries(machine PUBLIC core)
  file(GLOB fuzzers CONFIGURE_DEPENDS tests/fuzz/*.cpp)
  foreach(source ${fuzzers})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE machine)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
else()
  add_third_party(gtest INCLUDE ${GOOGLETEST_SOURCE}/googletest/include ${GOOGLETEST_SOURCE}/googletest
    SOURCES ${GOOGLETEST_SOURCE}/googletest/src/gtest-all.cc ${GOOGLETEST_SOURCE}/googletest/src/gtest_main.cc)
  target_compile_options(gtest PRIVATE -O0)
  # The rest of the stock pipeline, which the tests use as an oracle.
  target_sources(opencsd PRIVATE ${ocsd}/source/trc_frame_deformatter.cpp)
  file(GLOB_RECURSE lister_sources ${ocsd}/source/*.cpp ${ocsd}/tests/snapshot_parser_lib/*.cpp)
  get_target_property(built_sources opencsd SOURCES)
  list(REMOVE_ITEM lister_sources ${built_sources})
  list(FILTER lister_sources EXCLUDE REGEX /c_api/)
  add_executable(trc_pkt_lister EXCLUDE_FROM_ALL ${ocsd}/tests/source/trc_pkt_lister.cpp ${lister_sources})
  target_include_directories(trc_pkt_lister PRIVATE ${ocsd}/tests/snapshot_parser_lib/include)
  target_compile_options(trc_pkt_lister PRIVATE -w)
  target_link_libraries(trc_pkt_lister PRIVATE opencsd)
  find_package(Threads REQUIRED)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/core/*.cpp)
  add_executable(core_tests ${test_sources})
  add_executable(core_bench EXCLUDE_FROM_ALL tests/bench/native.cpp tests/core/support/machine.cpp
    tests/core/support/stock_opencsd.cpp)
  target_compile_options(core_tests PRIVATE ${OWN_OPTIONS} -O1)
  target_compile_options(core_bench PRIVATE ${OWN_OPTIONS})
  foreach(target core_tests core_bench)
    target_compile_definitions(${target} PRIVATE FIXTURES="${CMAKE_SOURCE_DIR}/tools/simulator"
      OPENCSD_TESTS="${ocsd}/tests")
    target_link_libraries(${target} PRIVATE core gtest Threads::Threads)
  endforeach()
endif()
