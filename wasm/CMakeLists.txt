# Links the C++ core and its Embind bindings into the two WebAssembly modules that the TypeScript code loads.
# `sightline` decodes and aggregates. `inspector` disassembles code and lists packets.

# Each module is a .wasm file with a .js loader and its .d.ts types, at the top of the build folder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Defines the module `name` from the C++ files that are directly in `folder`.
function(add_module name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  target_compile_options(${name} PRIVATE ${OWN_OPTIONS})
  target_link_libraries(${name} PRIVATE core embind)
  target_link_options(${name} PRIVATE
    -O2 -fwasm-exceptions -msimd128 --no-entry -sMODULARIZE -sEXPORT_ES6 -sFILESYSTEM=0
    -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=1MB
    --emit-tsd=${name}.d.ts
    # The host passes in the compiled module, so the loader needs no support for Node to run there.
    -sENVIRONMENT=web -sINCOMING_MODULE_JS_API=instantiateWasm,locateFile
    # The loader uses no eval, so that the page's content security policy can forbid it.
    -sDYNAMIC_EXECUTION=0 -sEMBIND_AOT
    # Binaryen would otherwise inline the hot loops into their callers, where they run short of registers.
    -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=19)
endfunction()

add_module(sightline ${CMAKE_CURRENT_SOURCE_DIR})
add_module(inspector ${CMAKE_CURRENT_SOURCE_DIR}/inspector)

# constants.ts is the output of a small program, which Node runs.
add_executable(write_constants constants/write_constants.cpp)
set_target_properties(write_constants PROPERTIES RUNTIME_OUTPUT_DIRECTORY constants SUFFIX .cjs)
target_include_directories(write_constants PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(write_constants PRIVATE -Wall -Wextra -Werror=switch -Wno-missing-field-initializers)
target_link_options(write_constants PRIVATE -fwasm-exceptions -sENVIRONMENT=node)
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/constants.ts
  COMMAND write_constants > constants.ts.partial
  COMMAND ${CMAKE_COMMAND} -E rename constants.ts.partial ${PROJECT_BINARY_DIR}/constants.ts
  DEPENDS write_constants)
add_custom_target(constants ALL DEPENDS ${PROJECT_BINARY_DIR}/constants.ts)
