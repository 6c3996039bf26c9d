// SPDX-License-Identifier: MIT
//! What libpmcnode exports. pmcnode.h describes each call.

use std::os::raw::{c_char, c_int, c_uint, c_void};

#[repr(C)]
pub struct Graph([u8; 0]);

#[repr(C)]
pub struct Thread([u8; 0]);

pub type Mark = [u64; 64];

pub type Subscriber = unsafe extern "C" fn(arg: *mut c_void, measuring: c_int) -> c_uint;

extern "C" {
    pub fn pmcnode_open(name: *const c_char) -> *mut Graph;
    pub fn pmcnode_close(graph: *mut Graph);
    pub fn pmcnode_error(graph: *const Graph) -> c_int;
    pub fn pmcnode_node(graph: *mut Graph, name: *const c_char) -> c_int;
    pub fn pmcnode_attach(graph: *mut Graph, name: *const c_char) -> *mut Thread;
    pub fn pmcnode_detach(thread: *mut Thread);
    pub fn pmcnode_subscribe(graph: *mut Graph, function: Subscriber, arg: *mut c_void) -> c_int;
    pub fn pmcnode_unsubscribe(graph: *mut Graph, function: Subscriber, arg: *mut c_void);

    pub fn pmcnode_begin(thread: *mut Thread, mark: *mut Mark);
    pub fn pmcnode_end(thread: *mut Thread, mark: *mut Mark, node: c_int, packets: c_uint);
    pub fn pmcnode_next(thread: *mut Thread, mark: *mut Mark, node: c_int, packets: c_uint);
    pub fn pmcnode_suspend(thread: *mut Thread, mark: *mut Mark, node: c_int, packets: c_uint);
}
