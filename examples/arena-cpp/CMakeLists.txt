cmake_minimum_required(VERSION 3.20)
project(arena-bot LANGUAGES CXX)

add_subdirectory(../../bindings/c netschema)

add_executable(arena-bot bot.cpp)
set_target_properties(arena-bot PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_link_libraries(arena-bot PRIVATE netschema::shared)
netschema_generate(arena-bot ../../schemas/arena.netschema)
