# SPDX-License-Identifier: GPL-2.0
"""Frames and capture files, built from the formats' definitions."""

import ipaddress
import struct

ETHERNET, NULL, RAW, WIFI, LOOP, SLL, IPV4, SLL2 = 1, 0, 101, 105, 108, 113, 228, 276
IP, IP6, ARP, VLAN, QINQ = 0x0800, 0x86DD, 0x0806, 0x8100, 0x88A8


def ip4(destination="198.18.0.1", ttl=64, options=b"", payload=26, version=4,
        words=None, length=None, corrupt=0):
    size = 20 + len(options)
    header = struct.pack(
        ">BBHIBBH4s4s", version << 4 | (words or size // 4), 0,
        size + payload if length is None else length, 0, ttl, 17, 0,
        bytes([192, 0, 2, 1]), ipaddress.IPv4Address(destination).packed) + options
    checksum = -int.from_bytes(header, "big") % 0xFFFF ^ corrupt
    return header[:10] + struct.pack(">H", checksum) + header[12:] + bytes(payload)


def ip6():
    return b"\x60" + bytes(47)


def ethernet(payload, ethertype=IP, tags=()):
    tagging = b"".join(struct.pack(">HH", tag, 7) for tag in tags)
    return bytes([2, 0, 0, 0, 0, 9] * 2) + tagging + struct.pack(">H", ethertype) + payload


def pcap(frames, link=ETHERNET, snap=65535, order="<", magic=0xA1B2C3D4):
    parts = [struct.pack(order + "IHHiIII", magic, 2, 4, 0, 0, snap, link)]
    for frame in frames:
        kept = frame[:snap]
        parts += [struct.pack(order + "IIII", 0, 0, len(kept), len(frame)), kept]
    return b"".join(parts)


def pcapng(frames):
    def block(kind, body):
        body += bytes(-len(body) % 4)
        size = struct.pack("<I", len(body) + 12)
        return struct.pack("<I", kind) + size + body + size

    return b"".join([
        block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1)),
        block(1, struct.pack("<HHI", ETHERNET, 0, 0)),
        *(block(6, struct.pack("<5I", 0, 0, 0, len(frame), len(frame)) + frame)
          for frame in frames)])


def pcap_frames(data):
    """The frames of a little-endian pcap file."""
    frames, offset = [], 24
    while offset < len(data):
        (size,) = struct.unpack_from("<I", data, offset + 8)
        frames.append(data[offset + 16:offset + 16 + size])
        offset += 16 + size
    return frames
