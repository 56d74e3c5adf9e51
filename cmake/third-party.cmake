# Builds the third-party libraries that the core links.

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
