// Drives the Verilated `hosted.kerf` through its C header.

#include <cstdio>
#include <cstdlib>

#include "Vhosted.h"
#include "hosted.h"

#define CHECK(condition)                                      \
    if (!(condition)) {                                       \
        std::fprintf(stderr, "%d: %s\n", __LINE__, #condition); \
        std::exit(1);                                         \
    }

static const uint64_t GOOD_ADDRESS = 0x1234567800;
static const uint64_t READ_ONLY_ADDRESS = 0x4000;
static const int SLVERR = 2;

static Vhosted *top;

// One edge. The memory holds 7 at one address, and answers any other with an error.
// It refuses writes to one address.
static void tick() {
    static int cycles = 0;
    CHECK(++cycles < 100000);
    top->m_axi_word_arready = !top->m_axi_word_rvalid;
    top->m_axi_log_awready = top->m_axi_log_wready = 1;
    top->clk = 0;
    top->eval();
    bool asks = top->m_axi_word_arvalid && top->m_axi_word_arready;
    bool stays = top->m_axi_word_rvalid && !top->m_axi_word_rready;
    bool is_good = top->m_axi_word_araddr == GOOD_ADDRESS;
    static bool has_address = false, has_data = false;
    has_address |= top->m_axi_log_awvalid;
    has_data |= top->m_axi_log_wvalid;
    if (top->m_axi_log_awvalid) {
        top->m_axi_log_bresp = top->m_axi_log_awaddr == READ_ONLY_ADDRESS ? SLVERR : 0;
    }
    if (top->rst || (top->m_axi_log_bvalid && top->m_axi_log_bready)) has_address = has_data = false;
    top->clk = 1;
    top->eval();
    top->m_axi_log_bvalid = has_address && has_data;
    top->m_axi_word_rvalid = asks || stays;
    if (asks) {
        top->m_axi_word_rdata = 7;
        top->m_axi_word_rlast = 1;
        top->m_axi_word_rresp = is_good ? 0 : SLVERR;
    }
}

// Raises one side of a handshake until the other has met it.
static void meet(CData &own, const CData &other) {
    own = 1;
    while (!other) tick();
    tick();
    own = 0;
}

static uint32_t read_word(void *, uint32_t offset) {
    top->s_axi_araddr = offset;
    meet(top->s_axi_arvalid, top->s_axi_arready);
    while (!top->s_axi_rvalid) tick();
    uint32_t word = top->s_axi_rdata;
    meet(top->s_axi_rready, top->s_axi_rvalid);
    return word;
}

// The data goes before the address.
static void write_word(void *, uint32_t offset, uint32_t word) {
    top->s_axi_wdata = word;
    top->s_axi_wstrb = 0xF;
    meet(top->s_axi_wvalid, top->s_axi_wready);
    top->s_axi_awaddr = offset;
    meet(top->s_axi_awvalid, top->s_axi_awready);
    meet(top->s_axi_bready, top->s_axi_bvalid);
}

static const hosted_device device = {read_word, write_word, nullptr};

static void scalars_and_the_interrupt() {
    const uint32_t huge[3] = {0xFFFFFFFE, 0xFFFFFFFF, 1};
    hosted_set_small(&device, -3);
    hosted_set_long(&device, 100000000000);
    hosted_set_huge(&device, huge);
    hosted_set_word_base(&device, GOOD_ADDRESS);
    CHECK(hosted_get_small(&device) == -3);
    hosted_enable_interrupts(&device, HOSTED_INTERRUPT_DONE);
    CHECK(hosted_status(&device) == HOSTED_CONTROL_IDLE && !top->irq);

    hosted_start(&device, false);
    CHECK(hosted_wait(&device));
    uint32_t next[3];
    hosted_get_next(&device, next);
    CHECK(next[0] == 5 && next[1] == 0 && next[2] == 2);
    CHECK(hosted_get_result(&device) == -300000000000);
    CHECK(top->irq && hosted_take_interrupts(&device) == HOSTED_INTERRUPT_DONE && !top->irq);
}

static void only_live_parameters_change_in_a_call() {
    hosted_set_hold(&device, 1);
    hosted_start(&device, false);
    hosted_set_small(&device, 2);
    uint32_t turns = hosted_get_turns(&device);
    CHECK(turns > 0 && hosted_get_turns(&device) > turns);
    CHECK(!(hosted_status(&device) & (HOSTED_CONTROL_DONE | HOSTED_CONTROL_IDLE)));

    hosted_set_hold(&device, 0);
    CHECK(hosted_wait(&device) && hosted_get_result(&device) == -300000000000);
    CHECK(hosted_get_while_cycles(&device) > turns && hosted_get_while_stalls(&device) == 0);
}

static void a_bad_response_lasts_one_call() {
    hosted_set_word_base(&device, 0);
    hosted_start(&device, false);
    CHECK(!hosted_wait(&device) && top->error);
    hosted_set_word_base(&device, GOOD_ADDRESS);
    hosted_start(&device, false);
    CHECK(hosted_wait(&device) && !top->error);
}

static void a_bad_write_response_is_an_error() {
    hosted_set_log_base(&device, READ_ONLY_ADDRESS);
    hosted_start(&device, false);
    CHECK(!hosted_wait(&device) && top->error);
    hosted_set_log_base(&device, 0);
    hosted_start(&device, false);
    CHECK(hosted_wait(&device) && !top->error);
}

static void calls_repeat_until_stopped() {
    hosted_start(&device, true);
    while (hosted_get_calls(&device) < 10) {}
    hosted_stop_repeating(&device);
    while (!(hosted_status(&device) & HOSTED_CONTROL_IDLE)) {}
    uint32_t calls = hosted_get_calls(&device);
    for (int i = 0; i < 200; i++) tick();
    CHECK(hosted_get_calls(&device) == calls && hosted_get_result(&device) == 200000000000);
}

static void a_restart_does_not_hide_a_bad_response() {
    hosted_set_word_base(&device, 0);
    hosted_start(&device, true);
    while (!top->error) tick();
    while (top->error) tick();
    CHECK(!hosted_wait(&device));
}

int main() {
    top = new Vhosted;
    top->rst = 1;
    tick();
    top->rst = 0;
    scalars_and_the_interrupt();
    only_live_parameters_change_in_a_call();
    a_bad_response_lasts_one_call();
    a_bad_write_response_is_an_error();
    calls_repeat_until_stopped();
    a_restart_does_not_hide_a_bad_response();
}
