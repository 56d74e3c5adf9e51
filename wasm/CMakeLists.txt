# Links the C++ core and its Embind bindings into the two WebAssembly modules that the TypeScript code loads.
# Embind is Emscripten's way to expose C++ to JavaScript. `sightline` decodes trace and samples, and adds them
# up. `inspector` disassembles code, reads DWARF and lists packets, and is loaded only when it is needed.

# Each module is a .wasm file with a .js loader and its .d.ts types, at the top of the build folder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Defines the module `name` from the C++ files that are directly in `folder`. OWN_OPTIONS are the compiler
# options that the top-level CMakeLists.txt sets for Sightline's own code.
function(add_module name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  target_compile_options(${name} PRIVATE ${OWN_OPTIONS})
  target_link_libraries(${name} PRIVATE core embind)
  target_link_options(${name} PRIVATE
    -O2 -fwasm-exceptions -msimd128 --no-entry -sMODULARIZE -sEXPORT_ES6 -sFILESYSTEM=0
    -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=1MB
    --emit-tsd=${name}.d.ts
    # The TypeScript code passes in the compiled module, so this loader for the web also runs in Node.
    -sENVIRONMENT=web -sINCOMING_MODULE_JS_API=instantiateWasm,locateFile
    # The loader uses no eval, so that the page's content security policy can forbid it.
    -sDYNAMIC_EXECUTION=0 -sEMBIND_AOT
    # Binaryen, the WebAssembly optimizer, would otherwise inline each hot loop into its only caller, where
    # the loop runs short of registers. The limit is a function's size in Binaryen's expressions.
    -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=19)
endfunction()

add_module(sightline ${CMAKE_CURRENT_SOURCE_DIR})
add_module(inspector ${CMAKE_CURRENT_SOURCE_DIR}/inspector)

# constants.ts gives TypeScript the core's enumerations and constants. It is written by a small C++ program,
# which Node runs. The rename keeps a failed run from leaving a partial file that looks up to date.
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
