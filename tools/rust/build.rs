// SPDX-License-Identifier: MIT
//! Links libpmcnode.a: the checkout's if it has been built, else the installed one.

use std::path::PathBuf;
use std::process::{exit, Command};
use std::{env, str};

const ARCHIVE: &str = "libpmcnode.a";

fn installed() -> Option<PathBuf> {
    let answer = Command::new("pkg-config")
        .args(["--variable=libdir", "pmcnode"])
        .output()
        .ok()?;
    Some(str::from_utf8(&answer.stdout).ok()?.trim_end().into())
}

fn main() {
    let checkout = env::current_dir().ok().map(|here| here.join("../lib"));
    let mut places = [checkout, installed()].into_iter().flatten();
    let dir = places
        .find(|dir| dir.join(ARCHIVE).exists())
        .unwrap_or_else(|| {
            eprintln!("There is no {ARCHIVE}. Run \"make -C tools/lib\" in pmcnode's source,");
            eprintln!("or install pmcnode and put its pmcnode.pc in PKG_CONFIG_PATH.");
            exit(1)
        });

    println!("cargo:rustc-link-search=native={}", dir.display());
    println!("cargo:rustc-link-lib=static=pmcnode");
    println!("cargo:rerun-if-changed={}", dir.join(ARCHIVE).display());
    println!("cargo:rerun-if-env-changed=PKG_CONFIG_PATH");
}
