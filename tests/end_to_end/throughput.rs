//! The examples reach their speeds on large inputs, with the results of models written here.

use std::fs;

use itertools::Itertools;
use kerf_ir::interpret::Random;
use serde_json::{Value as Json, json};

use crate::support::{Scratch, repository};

fn example(name: &str) -> Scratch {
    Scratch::new(&fs::read_to_string(repository().join(format!("examples/{name}.kerf"))).unwrap())
}

#[track_caller]
fn cycles(scratch: &Scratch, flags: &str) -> u64 {
    let ran = scratch.kerf(&format!("sim k.kerf --with builtin --json {flags}"));
    ran.json()["cycles"].as_u64().unwrap()
}

/// Checks the outputs with and without stalls, and gives the cycles without.
#[track_caller]
fn cycles_for(name: &str, input: Json, expected: Json) -> u64 {
    let scratch = example(name);
    scratch.write("input.json", input.to_string());
    scratch.write("expected.json", expected.to_string());
    cycles(&scratch, "--input input.json --expect expected.json --stall 0.5");
    cycles(&scratch, "--input input.json --expect expected.json")
}

#[test]
fn the_fast_stencil_reads_each_element_once() {
    let scratch = example("machsuite/stencil_stencil2d");
    assert!(cycles(&scratch, "--random --schedule fast") < 8_400);

    scratch.kerf("build k.kerf --schedule fast --name top").succeeds();
    let verilog = scratch.read("top.v");
    assert!(verilog.contains("orig_raddr") && !verilog.contains("orig_raddr1"));
}

#[test]
fn each_schedule_of_the_product_uses_all_its_multipliers() {
    let scratch = example("tiled_matmul");
    assert!(cycles(&scratch, "--random --schedule fast") < 4_600);
    for (schedule, multipliers) in [("tiled", 1), ("banked", 8)] {
        let flags = format!("--random -D N=16 --schedule {schedule}");
        assert!(cycles(&scratch, &flags) < 16 * 16 * 16 / multipliers + 40, "{schedule}");
    }
}

#[test]
fn a_large_systolic_array_has_one_module_for_its_cells() {
    let scratch = example("systolic");
    scratch.kerf("build k.kerf -D N=32 --name top").succeeds();
    assert_eq!(scratch.read("top.v").matches("module top_cell").count(), 1);
}

#[test]
fn the_video_filter_takes_a_pixel_a_cycle() {
    const SIZE: usize = 512;
    let mut random = Random::new(1);
    // Little contrast, so that not every gradient saturates.
    let image = (0..SIZE * SIZE).map(|_| 100 + random.below(80) as i32).collect_vec();

    let gradient = |at: usize| {
        if at / SIZE < 2 || at % SIZE < 2 {
            return 0;
        }
        let pixel = |up: usize, left: usize| image[at - up * SIZE - left];
        let weights = || [1, 2, 1].into_iter().enumerate();
        let across: i32 = weights().map(|(k, weight)| weight * (pixel(k, 0) - pixel(k, 2))).sum();
        let down: i32 = weights().map(|(k, weight)| weight * (pixel(0, k) - pixel(2, k))).sum();
        (across.abs() + down.abs()).min(255)
    };
    let video = |value: &dyn Fn(usize) -> i32| {
        Json::from_iter((0..SIZE * SIZE).map(|at| {
            json!({ "value": value(at), "starts_frame": at == 0, "ends_row": at % SIZE == SIZE - 1 })
        }))
    };

    let (input, expected) = (video(&|at| image[at]), video(&gradient));
    let cycles = cycles_for("video_sobel", json!({ "video": input }), json!({ "edges": expected }));
    assert!(cycles < 264_000, "{cycles}");
}

const HEADERS: usize = 42;

/// An Ethernet frame from 10.0.0.1:7 to 10.0.0.2:9, with random payload and padding.
fn udp_frame(length: usize, payload: usize, random: &mut Random) -> Vec<u8> {
    let (ip_length, udp_length) = (28 + payload as u16, 8 + payload as u16);
    let mut ip = [0x4500, ip_length, random.word() as u16, 0x4000, 0x4011, 0, 0x0A00, 1, 0x0A00, 2];
    let add = |sum: u16, half: &u16| {
        let (sum, carry) = sum.overflowing_add(*half);
        sum + u16::from(carry)
    };
    ip[5] = !ip.iter().fold(0, add);

    let halves = [0x0200, 0, 2, 0x0200, 0, 1, 0x0800].into_iter().chain(ip);
    let mut frame = halves.chain([7, 9, udp_length, 0]).flat_map(u16::to_be_bytes).collect_vec();
    frame.resize_with(length, || random.word() as u8);
    frame
}

/// The words of a frame that hold `bytes`, with `keep` set for those bytes.
fn words(frame: &[u8], bytes: std::ops::Range<usize>) -> Vec<Json> {
    let word = |start: usize| {
        let data =
            frame[start..].iter().take(8).rfold(0, |data, &byte| data << 8 | u64::from(byte));
        let keep: u32 =
            (0..8).filter(|lane| bytes.contains(&(start + lane))).map(|lane| 1 << lane).sum();
        json!({ "data": data, "keep": keep, "last": start + 8 >= bytes.end })
    };
    (bytes.start / 8 * 8..bytes.end).step_by(8).map(word).collect()
}

#[test]
fn the_parser_takes_frames_of_every_length_at_a_word_a_cycle() {
    let mut random = Random::new(2);
    let (mut frames, mut headers, mut payloads) = (Vec::new(), Vec::new(), Vec::new());

    let padded = (0..18).map(|payload| (60, payload));
    for (length, payload) in padded.chain((60..=1514).map(|length| (length, length - HEADERS))) {
        let mut frame = udp_frame(length, payload, &mut random);
        frames.extend(words(&frame, 0..length));
        headers.push(json!({
            "source": 0x0A00_0001, "destination": 0x0A00_0002,
            "source_port": 7, "destination_port": 9, "payload_length": payload,
        }));
        for mut word in words(&frame, HEADERS..HEADERS + payload) {
            word["truncated"] = false.into();
            payloads.push(word);
        }

        if random.chance(0.05) {
            frame[14 + random.below(20) as usize] ^= 1 << random.below(8);
            frames.extend(words(&frame, 0..length));
        }
    }

    let count = frames.len() as u64;
    let expected = json!({ "headers": headers, "payloads": payloads });
    let cycles = cycles_for("udp_parser", json!({ "frames": frames }), expected);
    assert!(cycles <= count + 12, "{cycles} cycles for {count} words");
}
