# Add this folder to a project with add_subdirectory. It defines netschema::static, netschema::shared and
# netschema_generate().
cmake_minimum_required(VERSION 3.20)
project(netschema LANGUAGES C)

get_filename_component(root "${CMAKE_CURRENT_SOURCE_DIR}/../.." ABSOLUTE)
set(NETSCHEMA_BUILD_DIR "${root}/target/release" CACHE PATH "The folder in which Cargo has built the library")
find_program(NETSCHEMA_PROGRAM netschema HINTS "${NETSCHEMA_BUILD_DIR}" REQUIRED)

foreach(kind STATIC SHARED)
    string(TOLOWER ${kind} name)
    set(file "${NETSCHEMA_BUILD_DIR}/${CMAKE_${kind}_LIBRARY_PREFIX}netschema${CMAKE_${kind}_LIBRARY_SUFFIX}")
    if(NOT EXISTS "${file}")
        message(FATAL_ERROR "${file} is missing: run `cargo build --release -p netschema-c -p netschema-cli`")
    endif()
    add_library(netschema::${name} ${kind} IMPORTED GLOBAL)
    set_target_properties(netschema::${name} PROPERTIES IMPORTED_LOCATION "${file}" IMPORTED_NO_SONAME TRUE)
    target_include_directories(netschema::${name} INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
endforeach()
target_link_libraries(netschema::static INTERFACE pthread m ${CMAKE_DL_LIBS})

# Lets a target include STEM.h, which is generated from the schema STEM.netschema. List the files that the schema
# imports after it, so that a change to them is noticed.
function(netschema_generate target schema)
    get_filename_component(schema "${schema}" ABSOLUTE)
    get_filename_component(stem "${schema}" NAME_WLE)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}-generated")
    add_custom_command(
        OUTPUT "${folder}/${stem}.h"
        COMMAND "${NETSCHEMA_PROGRAM}" generate --lang c "${schema}" -o "${folder}/${stem}.h"
        DEPENDS "${schema}" "${NETSCHEMA_PROGRAM}" ${ARGN}
        VERBATIM)
    target_sources(${target} PRIVATE "${folder}/${stem}.h")
    # A schema may be named like a system header, such as `time`, which it must not hide.
    if(MSVC)
        target_include_directories(${target} PRIVATE "${folder}")
    else()
        target_compile_options(${target} PRIVATE "SHELL:-iquote \"${folder}\"")
    endif()
endfunction()
