// Verilator's own library, made fit to run inside another program: what an extern prints goes to
// standard error, and whatever would end the process throws.

#include <cstdio>
#include <stdexcept>
#include <string>

#define VL_PRINTF(...) std::fprintf(stderr, __VA_ARGS__)
#define VL_VPRINTF(format, arguments) std::vfprintf(stderr, format, arguments)
#define VL_USER_FATAL
#define VL_USER_FINISH
#define VL_USER_STOP

#include "verilated.cpp"
#include "verilated_threads.cpp"

void vl_fatal(const char* file, int line, const char*, const char* message) {
    throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " + message);
}

void vl_finish(const char* file, int line, const char* scope) {
    vl_fatal(file, line, scope, "the simulation ended early, on `$finish`");
}

void vl_stop(const char* file, int line, const char* scope) {
    vl_fatal(file, line, scope, "the simulation ended early, on `$stop`");
}
