// The C interface to one design. Verilator's files come before this one, and so does EACH_PIN,
// which applies PIN to the port of each signal.

#include <cstring>
#include <stdexcept>
#include <string>

#define EXPORT extern "C" __attribute__((visibility("default")))

struct Model {
    VerilatedContext context;
    std::unique_ptr<Vharness> top;
    std::string failure;
};

EXPORT Model* kerf_open(uint32_t seed, void** pins) {
    Model* model = new Model;
    model->context.threads(1);
    // Whatever has no reset starts as junk. Seed 0 would ask for different junk in each run.
    model->context.randReset(2);
    model->context.randSeed(seed % 0x7fffffff + 1);
    model->top.reset(new Vharness(&model->context));

#define PIN(name) *pins++ = std::memset(&model->top->name, 0, sizeof model->top->name);
    EACH_PIN
    return model;
}

// Returns null, or why the simulation cannot go on.
EXPORT const char* kerf_step(Model* model, bool clk, bool reset) {
    if (!model->failure.empty()) return model->failure.c_str();
    try {
        Verilated::threadContextp(&model->context);
        model->top->clk = clk;
        model->top->reset = reset;
        model->top->eval();
        return nullptr;
    } catch (const std::exception& error) {
        model->failure = error.what();
        return model->failure.c_str();
    }
}

EXPORT void kerf_close(Model* model) {
    Verilated::threadContextp(&model->context);
    delete model;
}
