// SPDX-License-Identifier: GPL-2.0
//! Nodes of known length, under the Rust guard. known.cc does the same in C++.

use std::arch::asm;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;

use pmcnode::{Graph, Node, Thread};

#[inline(always)]
fn work() {
    // SAFETY: they do nothing.
    unsafe { asm!(".rept 1000", "nop", ".endr", options(nomem, nostack)) }
}

fn returns_early(thread: &Thread, node: Node, empty: bool) {
    let mut bracket = thread.begin(node);

    if empty {
        return;
    }
    bracket.set_packets(3);
}

fn main() {
    let graph = Graph::open("known");
    let node = |name| graph.node(name).unwrap();
    let [plain, first, second] = ["plain", "first", "second"].map(node);
    let [inner, outer, early] = ["inner", "outer", "early"].map(node);
    let thread = graph.attach("main");
    let (sender, told) = mpsc::channel();
    let _subscription = graph.subscribe(move |on| sender.send(on).unwrap());

    assert!(told.iter().any(|on| on));
    for i in 0..100 {
        let mut bracket = thread.begin(plain);
        work();
        bracket.set_packets(1);
        drop(bracket);

        let mut bracket = thread.begin(first);
        work();
        bracket.set_packets(2);
        bracket.next(second);
        work();
        bracket.set_packets(4);
        drop(bracket);

        let mut around = thread.begin(outer);
        let mut within = thread.begin(inner);
        work();
        around.set_packets(5);
        within.set_packets(6);
        drop(within);
        drop(around);

        returns_early(&thread, early, i & 3 != 0);
    }
    let _ = panic::catch_unwind(AssertUnwindSafe(|| {
        let mut bracket = thread.begin(node("unwound"));
        bracket.set_packets(7);
        panic::resume_unwind(Box::new(()));
    }));
    thread.begin(node("suspended")).suspend();
}
