cmake_minimum_required(VERSION 3.20)
project(netschema-tests LANGUAGES C CXX)

add_subdirectory(../.. netschema)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_definitions(_POSIX_C_SOURCE=200809L)
set(schema "${CMAKE_CURRENT_SOURCE_DIR}/../../../conformance/conformance.netschema")

# Another build of the schema, in which every index and the lanes of two states differ from the server's.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${schema}")
file(READ "${schema}" patched)
string(REPLACE "state Body {" "state Body { altitude: u8," patched "${patched}")
string(REPLACE "state Watched {" "state Watched { armor: u8 [notify]," patched "${patched}")
string(APPEND patched "state Aura { power: u8 }\nobject Altar { aura: Aura }\ninput Aim { on: bool }\n")
string(APPEND patched "rpc Abandon() [global, to = server, reliable];\n")
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/patched/conformance.netschema" "${patched}")

foreach(target conformance conformance-patched)
    add_executable(${target} conformance.c misuse.c sample.c session.c)
    target_compile_options(${target} PRIVATE -g -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_link_options(${target} PRIVATE -fsanitize=address,undefined)
endforeach()
target_link_libraries(conformance PRIVATE netschema::static)
# The linter sees these sources once, through the other target.
set_target_properties(conformance-patched PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(conformance-patched PRIVATE netschema::shared)
netschema_generate(conformance "${schema}")
netschema_generate(conformance-patched "${CMAKE_CURRENT_BINARY_DIR}/patched/conformance.netschema")

add_executable(read-objects read_objects.c session.c)
target_link_libraries(read-objects PRIVATE netschema::shared)
netschema_generate(read-objects "${schema}")
