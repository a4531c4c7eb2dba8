//! Queues and memories, against a `VecDeque` and a `Vec`.

use std::collections::VecDeque;

use itertools::{Itertools, iproduct};
use kerf_hdl::netlist::{Builder, Netlist};
use kerf_hdl::parts::{Fifo, Ram, RamSpec};
use kerf_ir::interpret::Random;
use kerf_ir::{Int, Span, Storage};
use kerf_sim::device::Simulator;

use crate::support::{Running, cleaned, netlist};

const WIDTH: u32 = 70;

pub fn queue(depth: u64, width: u32) -> Netlist {
    let b = Builder::new("buffered");
    let fifo = Fifo::new(&b, "items", width, depth, Span::default());
    fifo.push(&b, b.input("valid", 1), b.input("data", width));
    fifo.pop(&b, b.input("ready", 1));
    b.output("can_push", fifo.can_push);
    b.output("can_pop", fifo.can_pop);
    b.output("front", fifo.front);
    cleaned(netlist(b))
}

/// The flags must be exact in every cycle, which also shows that the queue runs at full rate.
fn check_queue(depth: u64, simulator: Simulator) {
    let mut device = Running::new(&queue(depth, WIDTH), simulator);
    let (fill, _) = device.0.signals().probes().next().unwrap();
    let (mut random, mut model) = (Random::new(depth), VecDeque::new());
    for (pushing, popping) in [(1.0, 1.0), (0.5, 0.5), (0.9, 0.2), (1.0, 1.0), (0.2, 0.9)] {
        for _ in 0..100 + 2 * depth {
            let (valid, ready) = (random.chance(pushing), random.chance(popping));
            let data = random.bits(WIDTH);
            device.set("valid", valid);
            device.set("ready", ready);
            device.set("data", &data);

            let has_room = (model.len() as u64) < depth;
            assert_eq!(device.is_high("can_push"), has_room, "depth {depth}");
            assert_eq!(device.is_high("can_pop"), !model.is_empty(), "depth {depth}");
            assert_eq!(device.0.get(fill).unwrap(), Int::from(model.len()), "depth {depth}");
            if let Some(front) = model.front() {
                assert_eq!(device.get("front"), *front, "depth {depth}");
            }

            model.pop_front_if(|_| ready);
            model.extend((valid && has_room).then_some(data));
            device.tick();
        }
    }
}

#[test]
fn queues_of_any_depth_keep_their_order() {
    for depth in [1, 2, 3, 4, 5, 8, 63, 64, 65, 128, 200] {
        check_queue(depth, Simulator::Builtin);
    }
}

#[kerf_testkit::needs(iverilog)]
#[test]
fn queues_show_no_x_in_icarus() {
    for depth in [1, 2, 5, 70] {
        check_queue(depth, Simulator::Icarus);
    }
}

/// A memory with two ports, each of which reads or writes.
pub fn two_ports(spec: RamSpec) -> Netlist {
    let b = Builder::new("stored");
    let (width, address_width) = (spec.width, Int::from(spec.depth).bit_length());
    let ram = Ram::new(&b, spec);
    b.output("restoring", ram.restoring(&b));
    for port in 0..2 {
        let input = |name, width| b.input(format!("{name}{port}"), width);
        let (enable, write) = (input("enable", 1), input("write", 1));
        let (address, data) = (input("address", address_width), input("data", width));
        b.output(format!("word{port}"), ram.access(&b, enable, write, address, data));
    }
    cleaned(netlist(b))
}

/// Uses both ports at random, never on one word, and checks each read that has a known answer.
fn exercise(device: &mut Running, spec: &RamSpec, words: &mut [Option<Int>], random: &mut Random) {
    let mut due = [(); 2].map(|()| VecDeque::from(vec![None; spec.latency as usize]));
    for _ in 0..120 {
        let first = random.below(spec.depth);
        for (port, due) in due.iter_mut().enumerate() {
            let address = (first + port as u64) % spec.depth;
            let enable = random.chance(0.8) && (port == 0 || spec.depth > 1);
            let (write, data) = (random.chance(0.3), random.bits(spec.width));
            device.set(&format!("enable{port}"), enable);
            device.set(&format!("write{port}"), write);
            device.set(&format!("address{port}"), address);
            device.set(&format!("data{port}"), &data);

            let word = &mut words[address as usize];
            due.push_back(word.clone().filter(|_| enable && !write));
            if let Some(expected) = due.pop_front().flatten() {
                assert_eq!(device.get(&format!("word{port}")), expected, "{spec:?}");
            }
            if enable && write {
                *word = Some(data);
            }
        }
        device.tick();
    }
}

fn check_memory(spec: &RamSpec, simulator: Simulator) {
    let mut device = Running::new(&two_ports(spec.clone()), simulator);
    let first = (0..spec.depth as usize).map(|at| Some(spec.contents.as_ref()?[at].clone()));
    let (mut words, mut random) = (first.clone().collect_vec(), Random::new(3));
    for _ in 0..3 {
        for _ in 0..spec.depth {
            if device.is_high("restoring") {
                device.tick();
            }
        }
        assert!(!device.is_high("restoring"));
        exercise(&mut device, spec, &mut words, &mut random);

        device.set("enable0", 0);
        device.set("enable1", 0);
        device.0.reset().unwrap();
        if spec.reset {
            words = first.clone().collect();
        }
    }
}

fn check_memories(depths: &[u64], simulator: Simulator) {
    let storages = [None, Some(Storage::Registers)];
    for (&depth, latency, storage, kind) in iproduct!(depths, 0..3, storages, 0..5) {
        // Without contents; then with equal and with different words, each with and without reset.
        let word = |at: u64| Int::from(if kind % 2 == 0 { 5 } else { at * at + 1 }) << 60;
        let contents = (kind > 0).then(|| (0..depth).map(word).collect());
        let (name, width, reset) = ("words".to_string(), WIDTH, kind > 2);
        check_memory(&RamSpec { name, width, depth, latency, storage, contents, reset }, simulator);
    }
}

#[test]
fn memories_keep_their_words_and_reset_restores_only_those_marked() {
    check_memories(&[1, 2, 11, 16], Simulator::Builtin);
}

#[test]
fn nothing_is_written_over_first_contents_during_reset() {
    let b = Builder::new("preloaded");
    let contents = Some([Int::from(3)].into());
    let ram = Ram::new(&b, RamSpec { width: 8, depth: 1, contents, ..RamSpec::default() });
    ram.write(&b, b.high(), b.low(), b.constant(4, 8));
    b.output("word", ram.read(&b, b.high(), b.low()));
    assert_eq!(Running::new(&netlist(b), Simulator::Builtin).get("word"), Int::from(3));
}

#[kerf_testkit::needs(iverilog)]
#[test]
fn memories_show_no_x_in_icarus() {
    check_memories(&[11], Simulator::Icarus);
}
