cmake_minimum_required(VERSION 3.18)
project(run_case CXX)

find_package(hpp 0.1 REQUIRED)
add_executable(run_case run_case.cpp)
target_link_libraries(run_case PRIVATE hpp::hpp)
