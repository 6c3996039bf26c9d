// SPDX-License-Identifier: MIT
//! Two workers that each make, sum and sort bursts of packets.
//!
//!     cargo build --release --example pipeline
//!     pmcnode-tool stat -- target/release/examples/pipeline

use std::{io, thread};

use pmcnode::Graph;

const BURSTS: u32 = 1000;
const BURST_SIZE: u32 = 32;

type Packet = [u8; 64];

fn receive(burst: &mut Vec<Packet>, number: u32) -> u32 {
    burst.clear();
    // Every other poll finds nothing, and is reported as an empty call.
    if number & 1 == 0 {
        burst.extend((0..BURST_SIZE).map(|i| [(number + 37 * i) as u8; 64]));
    }
    burst.len() as u32
}

fn work(graph: &Graph, name: &str) -> io::Result<u64> {
    let input = graph.node("input")?;
    let checksum = graph.node("checksum")?;
    let schedule = graph.node("schedule")?;
    let thread = graph.attach(name);
    let mut burst = Vec::with_capacity(BURST_SIZE as usize);
    let mut sum = 0;

    for number in 0..2 * BURSTS {
        let mut bracket = thread.begin(input);
        let packets = receive(&mut burst, number);
        if packets == 0 {
            continue;
        }
        bracket.set_packets(packets);

        bracket.next(checksum);
        sum += burst.iter().flatten().map(|&b| u64::from(b)).sum::<u64>();
        bracket.set_packets(packets);

        bracket.next(schedule);
        burst.sort_unstable_by_key(|packet| packet[0]);
        bracket.set_packets(packets);
    }
    Ok(sum)
}

fn main() -> io::Result<()> {
    let graph = &Graph::open("pipeline");

    if let Some(error) = graph.error() {
        eprintln!("running unmeasured: {error}");
    }
    thread::scope(|scope| {
        let workers = ["worker-0", "worker-1"].map(|name| scope.spawn(move || work(graph, name)));
        for worker in workers {
            println!("sum {}", worker.join().expect("a worker panicked")?);
        }
        Ok(())
    })
}
