#!/usr/bin/env -S PYTHONPATH=.. /usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The name and line of each instruction in small programs, beside what binutils say."""

import collections
import os
import pathlib
import re
import shutil
import signal
import socket
import subprocess

import tap
from harness import TOP, ToolCase, eventually

HERE = pathlib.Path(__file__).resolve().parent
SAMPLES = HERE / "samples"
LINKERS = "bfd", "gold", "lld"

Instruction = collections.namedtuple("Instruction", "address offset symbol text")
Place = collections.namedtuple("Place", "function inlined_in line")
NOWHERE = Place("", "", ":0")


class NamesCase(ToolCase):
    known = {}

    def call(self, *command, text=None):
        run = subprocess.run(list(map(str, command)), cwd=self.dir, input=text, text=True,
                             capture_output=True, timeout=self.timeout, check=False,
                             env=self.env | {"PATH": "/usr/bin:" + self.env["PATH"]})
        self.assertEqual(run.returncode, 0, f"{command}: {run.stderr}")
        self.said = run.stderr
        return run.stdout

    def build(self, *flags, name="program"):
        self.call("gcc", "-O2", "-g", *flags, "-o", name, SAMPLES / "plain.c")

    def detach(self):
        self.call("objcopy", "--only-keep-debug", "program", "program.debug")
        self.call("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", "program")

    def instructions(self, program="program"):
        """All but padding, each with the symbol that objdump lists it under."""
        found = []
        for line in self.call("objdump", "-dF", "--no-show-raw-insn", program).splitlines():
            if label := re.match(r"(\w+) <(.*)> \(File Offset: (\w+)\):$", line):
                symbol, shift = label[2], int(label[3], 16) - int(label[1], 16)
            elif (code := re.match(r" *(\w+):\t(.*)", line)) and not re.search(
                    r"nop|int3|xchg +%ax,%ax|add +%al,\(%rax\)", code[2]):
                found.append(Instruction(int(code[1], 16), int(code[1], 16) + shift, symbol,
                                         code[2]))
        self.assertGreater(len(found), 5)
        return found

    def locate(self, code, *where, loss=r"\A\Z"):
        lines = self.call(HERE / "locate", *(where or [self.dir / "program"]),
                          text="".join(f"{each.offset:x}\n" for each in code)).splitlines()
        self.assertRegex(self.said, loss)
        rows = [line.split("\t") for line in lines]
        self.assertEqual([int(row[0], 16) for row in rows], [each.address for each in code])
        return [Place(*row[1:]) for row in rows]

    def numbered(self, code=None):
        """The functions of the instructions that hold 0x5a01, 0x5a02 and so on."""
        held = {number[0]: each for each in code or self.instructions()
                if (number := re.search(r"\$0x5a0.\b", each.text))}
        return [place.function for place in self.locate([held[key] for key in sorted(held)])]

    def demangled(self, symbols):
        plain = [re.sub(r"\.(cold|isra|constprop|llvm)\b.*", "", each) for each in symbols]
        return self.call("c++filt", "--no-verbose", text="\n".join(plain) + "\n").splitlines()

    def assert_as_objdump(self):
        # It names the start of the PLT, and the lazy half of a stub, by what is near.
        code = [each for each in self.instructions()
                if not re.search(r"^\.|^\*ABS|[-+]0x", each.symbol)]
        self.assertEqual([place.function for place in self.locate(code)],
                         self.demangled(each.symbol for each in code))

    def assert_as_addr2line(self, addr2line, source):
        """Each instruction of a function in that source."""
        code = self.instructions()
        text = self.call(addr2line, "-afi", "-e", "program",
                         text="".join(f"{each.address:#x}\n" for each in code))
        compared = 0
        for each, place, answer in zip(code, self.locate(code),
                                       re.split(r"^0x\w+\n", text, flags=re.M)[1:], strict=True):
            lines = answer.splitlines()
            frames = [(name, os.path.basename(line.split()[0]).replace("?", "0"))
                      for name, line in zip(lines[::2], lines[1::2]) if name != "intrinsic"]
            if frames[-1][1].startswith(source):
                compared += 1
                self.assertEqual(place.line.partition(":")[2], frames[0][1].partition(":")[2], each)
                self.assertEqual(bool(place.inlined_in), len(frames) > 1, each)
                self.assert_same_name(place.inlined_in or place.function, each.symbol)
                # It calls C++ that has no linkage name after the function that it is inlined in.
                if place.inlined_in and frames[0][0] != each.symbol:
                    self.assert_same_name(place.function, frames[0][0])
        self.assertGreater(compared, 5)

    def assert_same_name(self, name, theirs):
        """Where DWARF has no linkage name, addr2line leaves out the scopes."""
        if theirs not in self.known:
            self.known[theirs], = self.demangled([theirs])
        self.assertRegex(name, rf"(^|::){re.escape(self.known[theirs])}$")


class Toolchains(NamesCase):
    def check(self, compiler, source, *flags, names=None):
        """Links it with each linker, and looks at it with DWARF and without."""
        if compiler == "rustc":
            self.call(compiler, "-O", "-g", "--crate-type=lib", "--emit=obj", "-o", "code.o",
                      *flags, SAMPLES / source)
        else:
            self.call(compiler, "-O2", "-g", "-c", "-o", "code.o", *flags, SAMPLES / source)
        for linker in LINKERS:
            with self.subTest(linker=linker, flags=flags):
                self.call("gcc", f"-fuse-ld={linker}", "-o", "program", "code.o")
                # binutils 2.40 misses some inlined functions in clang's DWARF 5.
                self.assert_as_addr2line("llvm-addr2line" if "clang" in compiler else "addr2line",
                                         source)
                if names:
                    self.assertEqual(self.numbered(), names)
                self.call("strip", "--strip-debug", "program")
                self.assert_as_objdump()

    def test_c_by_gcc(self):
        self.check("gcc", "plain.c", names=["outer"])

    def test_c_by_clang(self):
        self.check("clang", "plain.c", names=["outer"])

    def cxx_names(self, parameters, *lambdas):
        return [f"(anonymous namespace)::{name}" for name in (
            "Parser::run()", "Parser::step" + parameters, "Cipher::run()",
            "Cipher::step" + parameters)] + [
            "graph::Queue<0>::push(int)", "graph::Queue<1>::push(int)", "graph::Queue<0>::pop()",
            "graph::Queue<1>::pop()", "graph_walk", *lambdas]

    def test_cxx_by_gcc(self):
        self.check("g++", "stages.cc", names=self.cxx_names(
            "", "main::{lambda#1}::operator()", "main::{lambda#2}::operator()",
            "main::{lambda()#3}::operator()() const"))

    def test_cxx_by_clang(self):
        self.check("clang++", "stages.cc", names=self.cxx_names(
            "()", *(f"main::$_{n}::operator()() const" for n in range(3))))

    def test_rust(self):
        self.check("rustc", "stages.rs")
        self.assertEqual(self.numbered(), ["<stages::Parser as stages::Stage>::run",
                                           "<[u16; 4] as stages::Stage>::run", "main"])

    def test_rust_with_its_newer_mangling(self):
        self.check("rustc", "stages.rs", "-Csymbol-mangling-version=v0")
        self.assertEqual(self.numbered()[0], "<stages::Parser as stages::Stage>::run")

    def test_link_time_optimisation_keeps_the_scopes(self):
        self.call("g++", "-O2", "-g", "-flto", "-o", "program", SAMPLES / "stages.cc")
        names = self.numbered()
        self.assertEqual((names[1], len(set(names))), ("(anonymous namespace)::Parser::step", 12))

    def test_of_two_copies_of_a_function_the_kept_one_gives_the_lines(self):
        inline = "inline int twice(int n) { return 2 * n; }\n"
        self.save("kept.cc", inline + "int main(int n, char **) { return twice(n); }")
        self.save("other.cc", inline + "int other(int n) { return twice(n); }")
        for linker in LINKERS:
            self.call("g++", "-g", f"-fuse-ld={linker}", "-o", "program", "kept.cc", "other.cc")
            code = [each for each in self.instructions() if each.symbol == "_Z5twicei"]
            self.assertEqual(set(self.locate(code)), {Place("twice(int)", "", "kept.cc:1")})

    def test_a_discarded_function_changes_nothing(self):
        for compiler, version in ("gcc", 4), ("gcc", 5), ("clang", 5):
            for define in "WITH_UNUSED", "WITHOUT":
                self.call(compiler, "-O1", f"-gdwarf-{version}", "-ffunction-sections", "-c",
                          f"-D{define}", "-o", define, SAMPLES / "plain.c")
            for linker in LINKERS:
                places = []
                for code in "WITH_UNUSED", "WITHOUT":
                    self.call("gcc", f"-fuse-ld={linker}", "-Wl,--gc-sections", "-o", "program",
                              code)
                    places.append(self.locate(self.instructions()))
                with self.subTest(compiler=compiler, version=version, linker=linker):
                    self.assertEqual(*places)
                    self.assertIn("inner", [place.function for place in places[0]])


class Symbols(NamesCase):
    def test_unusual_symbols_are_never_stretched(self):
        whole = ["no_size", "neighbour", "no_rules", "local_no_rules", "main.run", "with_label",
                 "second_entry", "with_label"]
        stripped = ["no_size", "", "", "", "main.run", "with_label", "with_label", "with_label"]
        for linker in LINKERS:
            self.call("gcc", f"-fuse-ld={linker}", "-shared", "-o", "whole", SAMPLES / "labels.S")
            for option, names in (("--strip-debug", whole), ("--strip-all", stripped),
                                  ("--discard-all", stripped),
                                  ("--strip-symbol=neighbour", ["no_size", "", *whole[2:]])):
                with self.subTest(linker=linker, option=option):
                    self.call("strip", option, "-o", "program", "whole")
                    self.assertEqual(self.numbered(), names)

    def test_a_function_inside_another_keeps_its_name_in_dwarf(self):
        self.call("gcc", "-gdwarf-5", "-shared", "-o", "program", SAMPLES / "labels.S")
        self.assertEqual(self.numbered()[-3:], ["with_label", "second_entry", "with_label"])

    def test_odd_and_long_names_stay_apart(self):
        names = ["..@7.loop", "a" * 511, "b" * 600 + "first", "b" * 600 + "second"]
        self.save("names.s", "".join(f'"{name}": mov $0x5a0{n}, %eax\n'
                                     for n, name in enumerate(names)))
        self.call("gcc", "-shared", "-Wa,-L", "-Wl,--discard-none", "-o", "program", "names.s")
        self.assertEqual(self.numbered(), names[:2] + [
            name[:253] + "..." + name[-255:] for name in names[2:]])

    def test_each_form_of_stub(self):
        for flags in ["-Wl,-z,ibtplt"], ["-Wl,-z,now"], ["-no-pie"]:
            with self.subTest(flags):
                self.build("-g0", *flags)
                self.assertIn("puts@plt", [each.symbol for each in self.instructions()])
                self.assert_as_objdump()


class DebugFiles(NamesCase):
    def setUp(self):
        super().setUp()
        self.build()
        self.code = [each for each in self.instructions() if each.symbol == "checked"]
        self.whole = self.locate(self.code)
        self.assertIn("inner", [place.function for place in self.whole])

    def assert_whole_or_says(self, version, cause):
        """The libdw of that version and later reads it. Returns the places."""
        have = self.call("pkg-config", "--modversion", "libdw").strip()
        places = self.locate(self.code, loss=cause if have < version else r"\A\Z")
        self.assertEqual(places == self.whole, have >= version)
        return places

    def test_beside_the_program_or_nowhere(self):
        self.detach()
        self.assertEqual(self.locate(self.code), self.whole)
        (self.dir / "program.debug").unlink()
        self.assertEqual(set(self.locate(self.code)), {NOWHERE})

    def test_in_a_container(self):
        if subprocess.run(["unshare", "-rm", "true"], capture_output=True, check=False).returncode:
            self.skipTest("this user may not make a mount namespace")
        self.detach()
        (self.dir / "in:side").mkdir()
        for place in ".", ".debug":
            container = self.spawn("unshare", "-rm", "sh", "-ec", f"""
                mount -t tmpfs none in:side; mkdir in:side/.debug
                cp program.debug in:side/{place}; echo; exec cat""",
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self.assertEqual(container.stdout.readline(), "\n")
            self.assertEqual(self.locate(self.code, "program", container.pid,
                                         self.dir / "in:side/program"), self.whole)

    def test_of_another_build(self):
        for build_id in "sha1", "none":
            self.build(f"-Wl,--build-id={build_id}")
            code = [each for each in self.instructions() if each.symbol == "checked"]
            self.detach()
            self.build(f"-Wl,--build-id={build_id}", "-O1", name="program.debug")
            self.assertEqual(set(self.locate(code, loss="another build")), {NOWHERE})

    def test_compressed(self):
        self.call("objcopy", "--compress-debug-sections=zlib", "program")
        self.assertEqual(self.locate(self.code), self.whole)
        self.build()
        self.call("objcopy", "--compress-debug-sections=zstd", "program")
        self.assertTrue(all(each.function for each in self.assert_whole_or_says("0.189", "zstd")))
        self.detach()
        self.assert_whole_or_says("0.189", "zstd")

    def test_split(self):
        """As root, the .dwo file must be open before the child becomes nobody."""
        self.build("-gsplit-dwarf", "-gdwarf-4")
        self.assertEqual(self.locate(self.code), self.whole)
        self.call("dwp", "-e", "program")
        next(self.dir.glob("*.dwo")).unlink()
        self.assertEqual([place.line != ":0" for place in self.assert_whole_or_says(
            "0.191", r"\.dwp")], [True] * len(self.code))

    def test_shared_with_another_program(self):
        shutil.copy(self.dir / "program", self.dir / "twin")
        self.call("dwz", "-m", "common.debug", "program", "twin")
        self.assertEqual(self.locate(self.code), self.whole)
        (self.dir / "common.debug").unlink()
        self.assertTrue(all(each.function for each in self.locate(self.code, loss="shares")))


class Child(NamesCase):
    def test_it_keeps_only_the_object_and_its_pipe_and_may_run_out_of_time(self):
        """A FIFO in place of the debug file holds it still."""
        self.build()
        self.detach()
        fifo = self.dir / "program.debug"
        fifo.unlink()
        os.mkfifo(fifo)
        held = [self.enterContext(end).fileno() for end in socket.socketpair()]
        tool = self.spawn(HERE / "locate", self.dir / "program", stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, pass_fds=held)
        tool.stdin.write("1000")
        tool.stdin.close()
        child = eventually(pathlib.Path(f"/proc/{tool.pid}/task/{tool.pid}/children").read_text)
        eventually(lambda: os.listdir(f"/proc/{int(child)}/fd"), lambda fds: fds == ["0", "1"])
        os.kill(int(child), signal.SIGALRM)
        self.assertEqual(tool.stderr.read(), "reading it took over 20 s")

    def test_it_calls_no_glib(self):
        """Another thread of the tool may have held one of its locks at the fork."""
        objects = [source.with_suffix(".o") for source in
                   (TOP / "tools/pmcnode-tool/symbols").glob("*.c") if source.stem != "symbolizer"]
        needed = self.call("nm", "--undefined-only", "--just-symbols", *objects).split()
        self.assertIn("cplus_demangle", needed)
        self.assertEqual([name for name in needed if name.startswith("g_")], [])


tap.main(Toolchains, Symbols, DebugFiles, Child)
