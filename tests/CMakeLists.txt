# Defines the native programs that test the C++ core: its GoogleTest tests, which `ctest` runs, its fuzzers, its
# benchmark, and OpenCSD's own command-line decoder, which some TypeScript tests compare Sightline with.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
find_package(Threads REQUIRED)

find_source(GOOGLETEST)
set(gtest_folder ${GOOGLETEST_SOURCE}/googletest)
add_third_party(gtest INCLUDE ${gtest_folder}/include ${gtest_folder}
  SOURCES ${gtest_folder}/src/gtest-all.cc ${gtest_folder}/src/gtest_main.cc)
target_link_libraries(gtest PUBLIC Threads::Threads)

# Unmodified OpenCSD is the oracle of several tests, and needs its own deformatter of CoreSight frames for that.
target_sources(opencsd PRIVATE ${opencsd_folder}/source/trc_frame_deformatter.cpp)

# The helpers that the tests, the fuzzers and the benchmark share.
file(GLOB_RECURSE support_sources CONFIGURE_DEPENDS core/support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_compile_options(test_support PUBLIC ${OWN_OPTIONS})
target_compile_definitions(test_support PUBLIC
  FIXTURES="${PROJECT_SOURCE_DIR}/tools/simulator" OPENCSD_TESTS="${opencsd_folder}/tests")
target_link_libraries(test_support PUBLIC core gtest)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS core/*.cpp)
list(REMOVE_ITEM test_sources ${support_sources})
add_library(test_cases OBJECT ${test_sources})
target_link_libraries(test_cases PRIVATE test_support)

# Optimizing GoogleTest and the expansions of its macros would take longer than running them.
target_compile_options(gtest PRIVATE -O0)
set_source_files_properties(${test_sources} PROPERTIES COMPILE_OPTIONS -O0)

# The linker keeps the first copy of each template function, so the optimized objects come before the tests.
add_executable(core_tests
  $<TARGET_OBJECTS:core> $<TARGET_OBJECTS:opencsd> $<TARGET_OBJECTS:test_support> $<TARGET_OBJECTS:test_cases>)
target_link_libraries(core_tests PRIVATE test_support)
include(GoogleTest)
gtest_discover_tests(core_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

if(SIGHTLINE_SANITIZE)
  file(GLOB fuzzer_sources CONFIGURE_DEPENDS fuzz/*_fuzzer.cpp)
  foreach(source ${fuzzer_sources})
    cmake_path(GET source STEM fuzzer)
    add_executable(${fuzzer} ${source})
    target_link_libraries(${fuzzer} PRIVATE test_support)
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cpp)
add_executable(core_bench EXCLUDE_FROM_ALL ${bench_sources})
target_link_libraries(core_bench PRIVATE test_support)

# trc_pkt_lister decodes trace snapshots. It needs all of OpenCSD but the C API, which is more than the core links.
file(GLOB_RECURSE lister_sources ${opencsd_folder}/source/*.cpp ${opencsd_folder}/tests/snapshot_parser_lib/*.cpp)
get_target_property(sources_in_library opencsd SOURCES)
list(REMOVE_ITEM lister_sources ${sources_in_library})
list(FILTER lister_sources EXCLUDE REGEX /c_api/)
add_executable(trc_pkt_lister EXCLUDE_FROM_ALL ${opencsd_folder}/tests/source/trc_pkt_lister.cpp ${lister_sources})
target_include_directories(trc_pkt_lister PRIVATE ${opencsd_folder}/tests/snapshot_parser_lib/include)
target_compile_options(trc_pkt_lister PRIVATE -w)
target_link_libraries(trc_pkt_lister PRIVATE opencsd)
set_target_properties(trc_pkt_lister PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
